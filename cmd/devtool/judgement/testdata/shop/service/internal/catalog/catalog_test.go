package catalog

import (
	"errors"
	"testing"
)

func sample() *Catalog {
	return New([]Product{
		{ID: 1, Name: "Green tea", Price: 450, Stock: 5},
		{ID: 2, Name: "Black tea", Price: 400, Stock: 9},
		{ID: 3, Name: "Mug", Price: 900},
	})
}

func TestAdd(t *testing.T) {
	p, err := sample().Add(Product{Name: " Pot ", Price: 2500})
	if err != nil || p.ID != 4 || p.Name != "Pot" {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestAddRefusesBadProducts(t *testing.T) {
	for _, p := range []Product{{Price: 100}, {Name: "Pot", Price: -5}, {Name: "Pot", Price: 100, Stock: -3}} {
		if _, err := sample().Add(p); !errors.Is(err, ErrInvalid) {
			t.Errorf("%+v: %v", p, err)
		}
	}
}

func TestSearch(t *testing.T) {
	page, total := sample().Search("TEA", 1, 10)
	if total != 2 || len(page) != 1 || page[0].ID != 2 {
		t.Errorf("got %v of %d", page, total)
	}
}

func TestAdjust(t *testing.T) {
	c := sample()
	if err := c.Adjust(1, -8); !errors.Is(err, ErrNoStock) {
		t.Errorf("overselling: %v", err)
	}
	c.Adjust(1, -2)
	if p, _ := c.Get(1); p.Stock != 3 {
		t.Errorf("%d are left", p.Stock)
	}
}
