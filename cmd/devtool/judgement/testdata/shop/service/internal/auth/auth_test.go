package auth

import (
	"errors"
	"testing"
	"time"
)

func TestRegister(t *testing.T) {
	users := New(time.Now)
	if _, err := users.Register("ann@example.com", "short", Customer); !errors.Is(err, ErrInvalid) {
		t.Errorf("a short password: %v", err)
	}
	if _, err := users.Register("ann@example.com", "long enough", Customer); err != nil {
		t.Fatal(err)
	}
	if _, err := users.Register("ann@example.com", "another one", Customer); !errors.Is(err, ErrTaken) {
		t.Errorf("a second account: %v", err)
	}
}

func TestWrongPassword(t *testing.T) {
	users := New(time.Now)
	users.Register("bob@example.com", "long enough", Customer)
	if _, err := users.Login("bob@example.com", "a guess"); !errors.Is(err, ErrDenied) {
		t.Errorf("a wrong password: %v", err)
	}
}

func TestTokensExpire(t *testing.T) {
	now := time.Now()
	users := New(func() time.Time { return now })
	users.Register("cy@example.com", "long enough", Customer)
	token, _ := users.Login("cy@example.com", "long enough")
	if user, err := users.Lookup(token); err != nil || user.Email != "cy@example.com" {
		t.Fatalf("got %v, %v", user, err)
	}
	now = now.Add(48 * time.Hour)
	if _, err := users.Lookup(token); err == nil {
		t.Error("an old token works")
	}
}
