// Package catalog keeps the products and their stock.
package catalog

import (
	"errors"
	"fmt"
	"strings"
	"sync"
)

const (
	maxName  = 60
	maxPrice = 1000000
)

var (
	ErrInvalid  = errors.New("invalid product")
	ErrNotFound = errors.New("no such product")
	ErrNoStock  = errors.New("not enough stock")
)

type Product struct {
	ID       int    `json:"id"`
	Name     string `json:"name"`
	Price    int    `json:"price"`
	Stock    int    `json:"stock"`
	Category string `json:"category"`
}

type Catalog struct {
	mu       sync.Mutex
	products []Product // in the order of their ids
}

func New(products []Product) *Catalog {
	return &Catalog{products: products}
}

func validate(p Product) error {
	if p.Name == "" || len(p.Name) > maxName {
		return fmt.Errorf("%w: name", ErrInvalid)
	}
	if p.Price < 1 || p.Price > maxPrice {
		return fmt.Errorf("%w: price", ErrInvalid)
	}
	if p.Stock < 0 {
		return fmt.Errorf("%w: stock", ErrInvalid)
	}
	return nil
}

func (c *Catalog) Add(p Product) (Product, error) {
	p.Name = strings.TrimSpace(p.Name)
	if err := validate(p); err != nil {
		return Product{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	p.ID = 1
	if n := len(c.products); n > 0 {
		p.ID = c.products[n-1].ID + 1
	}
	c.products = append(c.products, p)
	return p, nil
}

func (c *Catalog) find(id int) *Product {
	for i := range c.products {
		if c.products[i].ID == id {
			return &c.products[i]
		}
	}
	return nil
}

func (c *Catalog) Get(id int) (Product, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p := c.find(id); p != nil {
		return *p, nil
	}
	return Product{}, ErrNotFound
}

// Search returns a page of the products whose name has the text, and how many there are in all.
func (c *Catalog) Search(text string, offset, limit int) ([]Product, int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	found := []Product{}
	for _, p := range c.products {
		if strings.Contains(strings.ToLower(p.Name), strings.ToLower(text)) {
			found = append(found, p)
		}
	}
	start := min(offset, len(found))
	end := min(start+limit, len(found))
	return found[start:end], len(found)
}

// Adjust changes a product's stock, which never falls below zero.
func (c *Catalog) Adjust(id, by int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.find(id)
	if p == nil {
		return ErrNotFound
	}
	if p.Stock+by < 0 {
		return ErrNoStock
	}
	p.Stock += by
	return nil
}
