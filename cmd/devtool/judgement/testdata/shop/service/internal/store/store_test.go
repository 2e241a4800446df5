package store

import "testing"

func TestOldFilesAreMigrated(t *testing.T) {
	products, err := Parse([]byte(`{"version": 1, "products": [{"id": 7, "title": "Mug", "dollars": 9, "stock": 2}]}`))
	if err != nil || len(products) != 1 {
		t.Fatalf("got %v, %v", products, err)
	}
	if p := products[0]; p.Name != "Mug" || p.Price != 900 || p.Category != "general" {
		t.Errorf("got %+v", p)
	}
}

func TestNewerFilesAreRefused(t *testing.T) {
	if _, err := Parse([]byte(`{"version": 99}`)); err == nil {
		t.Error("no error")
	}
}
