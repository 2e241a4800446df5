// Command plainclient asks for an order a number of times, one request after another, and checks each reply.
package main

import (
	"encoding/json"
	"flag"
	"log"
	"net/http"
)

func main() {
	count := flag.Int("requests", 1, "how many requests to send")
	keep := flag.Bool("keep", false, "keep the connection between them")
	flag.Parse()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: !*keep}}
	for range *count {
		reply, err := client.Get(flag.Arg(0))
		if err != nil {
			log.Fatal(err)
		}
		var order struct{ ID int }
		if err := json.NewDecoder(reply.Body).Decode(&order); err != nil || reply.StatusCode != http.StatusOK || order.ID != 7 {
			log.Fatal(reply.Status, order, err)
		}
		reply.Body.Close()
	}
}
