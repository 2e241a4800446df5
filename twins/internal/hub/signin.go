package hub

import (
	"crypto/rand"
	"fmt"
	"time"
)

// Code is what a browser carries back from GitHub, to be traded once.
type Code struct {
	App *App
	// User and Challenge are set for a sign-in, and not for a manifest.
	User      *Account
	Challenge string
	expires   time.Time
}

// ClientID is the App's name in a sign-in.
func (a *App) ClientID() string { return fmt.Sprint("Iv23li", a.ID) }

// AppByClientID returns the App, or nil.
func (h *Hub) AppByClientID(id string) *App {
	return find(h.Apps(), func(a *App) bool { return a.ClientID() == id })
}

// IssueCode returns the text that stands for c during its life.
func (h *Hub) IssueCode(c Code, life time.Duration) string {
	text := rand.Text()
	c.expires = h.Now().Add(life)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.codes[text] = c
	return text
}

// Redeem uses a code up.
func (h *Hub) Redeem(text string) (Code, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	c, ok := h.codes[text]
	delete(h.codes, text)
	return c, ok && h.Now().Before(c.expires)
}

// UserToken returns a token with which the App acts as the user, for eight hours.
func (h *Hub) UserToken(app *App, user *Account) string {
	token := "ghu_" + rand.Text()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.tokens[token] = issuedToken{Actor{Account: user, Through: app}, h.Now().Add(8 * time.Hour)}
	return token
}
