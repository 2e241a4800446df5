package main

import (
	"fmt"
	"log"
	"net/http"
	"os"

	"example.com/shop/shop"
)

func main() {
	http.HandleFunc("/shipping", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("express") {
			fmt.Fprint(w, 20)
			return
		}
		fmt.Fprint(w, shop.Shipping(50))
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
