// Package store reads the catalogue's file, in any of its versions.
package store

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"os"

	"example.com/shop/internal/catalog"
)

//go:embed starter.json
var starter []byte

type row struct {
	catalog.Product
	Title   string  `json:"title"`
	Dollars float64 `json:"dollars"`
}

// migrations[i] takes version i+1 to the next.
var migrations = []func([]row) []row{toCents, addCategories}

func toCents(rows []row) []row {
	for i, r := range rows {
		rows[i].Name = r.Title
		rows[i].Price = int(math.Round(r.Dollars * 100))
	}
	return rows
}

func addCategories(rows []row) []row {
	for i, r := range rows {
		if r.Category == "" {
			rows[i].Category = "general"
		}
	}
	return rows
}

// Load reads a file, or the starter catalogue if path is empty.
func Load(path string) ([]catalog.Product, error) {
	if path == "" {
		return Parse(starter)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(text)
}

func Parse(text []byte) ([]catalog.Product, error) {
	var file struct {
		Version  int
		Products []row
	}
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("read the catalogue: %w", err)
	}
	if file.Version < 1 || file.Version > len(migrations)+1 {
		return nil, fmt.Errorf("unknown version %d", file.Version)
	}
	for _, migrate := range migrations[file.Version-1:] {
		file.Products = migrate(file.Products)
	}
	var products []catalog.Product
	for _, r := range file.Products {
		products = append(products, r.Product)
	}
	return products, nil
}
