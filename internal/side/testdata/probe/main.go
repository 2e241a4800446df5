// Command probe is the only file in the test images. It serves, and tells what its container can do.
package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"time"
)

func main() {
	switch os.Args[1] {
	case "serve":
		serve()
	case "print":
		fmt.Println("printed", os.Getenv(os.Args[2]))
	case "grow":
		for held := [][]byte{}; len(held) < 300; {
			held = append(held, bytes.Repeat([]byte{1}, 1<<20))
		}
	case "online":
		addresses, _ := net.InterfaceAddrs()
		fmt.Println("addresses beyond loopback:", slices.ContainsFunc(addresses, isGlobal))
		os.Exit(1)
	case "hang":
		fmt.Println("now hanging")
		time.Sleep(time.Hour)
	default:
		fmt.Println("giving up")
		os.Exit(7)
	}
}

func isGlobal(address net.Addr) bool { return address.(*net.IPNet).IP.IsGlobalUnicast() }

func get(address string) any {
	reply, err := http.Get(address)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	return fmt.Sprint(reply.StatusCode, " ", string(body))
}

func serve() {
	answer := func(path string, reply func(argument string) any) {
		http.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			argument, _ := io.ReadAll(r.Body)
			fmt.Fprint(w, reply(string(argument)))
		})
	}
	answer("/health", func(string) any { return "ok" })
	http.HandleFunc("/exit", func(http.ResponseWriter, *http.Request) { os.Exit(9) })
	answer("/env", func(name string) any { return os.Getenv(name) })
	answer("/write", func(name string) any { return os.WriteFile(name, []byte("written"), 0o644) == nil })
	answer("/read", func(name string) any {
		text, _ := os.ReadFile(name)
		return string(text)
	})
	answer("/dial", func(address string) any {
		_, err := net.DialTimeout("tcp", address, time.Second)
		return err == nil
	})
	answer("/address", func(string) any {
		addresses, _ := net.InterfaceAddrs()
		for _, address := range addresses {
			if ip := address.(*net.IPNet).IP; ip.IsGlobalUnicast() {
				return ip
			}
		}
		return "none"
	})
	answer("/get", get)
	if stub := os.Getenv("STUB_PAYMENTS"); stub != "" {
		fmt.Println("at start-up:", get(stub))
	}
	fmt.Println("serving")
	panic(http.ListenAndServe(":"+os.Getenv("PORT"), nil))
}
