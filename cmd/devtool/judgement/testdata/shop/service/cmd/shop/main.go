// Command shop serves the shop's API.
package main

import (
	"cmp"
	"log"
	"net/http"
	"os"
	"time"

	"example.com/shop/internal/api"
	"example.com/shop/internal/auth"
	"example.com/shop/internal/catalog"
	"example.com/shop/internal/store"
)

func main() {
	products, err := store.Load(os.Getenv("DATA_FILE"))
	if err != nil {
		log.Fatal(err)
	}
	users := auth.New(time.Now)
	if _, err := users.Register("admin@shop.test", cmp.Or(os.Getenv("ADMIN_PASSWORD"), "development"), auth.Admin); err != nil {
		log.Fatal(err)
	}
	server := &http.Server{
		Addr:              ":" + cmp.Or(os.Getenv("PORT"), "8080"),
		Handler:           api.New(users, catalog.New(products)),
		ReadHeaderTimeout: 5 * time.Second,
	}
	log.Fatal(server.ListenAndServe())
}
