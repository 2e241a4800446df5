// Package auth keeps accounts and their tokens.
package auth

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"strings"
	"sync"
	"time"
)

type Role string

const (
	Customer Role = "customer"
	Admin    Role = "admin"
)

const (
	minPassword = 8
	hashRounds  = 200
	tokenLife   = 24 * time.Hour
)

var (
	ErrInvalid = errors.New("an email address and a password of 8 characters are needed")
	ErrTaken   = errors.New("that email address is taken")
	ErrDenied  = errors.New("wrong credentials")
)

type User struct {
	Email string `json:"email"`
	Role  Role   `json:"role"`
	salt  string
	hash  []byte
}

type grant struct {
	user    User
	expires time.Time
}

type Users struct {
	mu      sync.Mutex
	now     func() time.Time
	byEmail map[string]User
	tokens  map[string]grant
}

func New(now func() time.Time) *Users {
	return &Users{now: now, byEmail: map[string]User{}, tokens: map[string]grant{}}
}

func normalize(email string) string {
	return strings.ToLower(strings.TrimSpace(email))
}

func digest(password, salt string) []byte {
	key, _ := pbkdf2.Key(sha256.New, password, []byte(salt), hashRounds, 32) // the length is valid
	return key
}

func (u *Users) Register(email, password string, role Role) (User, error) {
	email = normalize(email)
	if !strings.Contains(email, "@") || len(password) < minPassword {
		return User{}, ErrInvalid
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if _, taken := u.byEmail[email]; taken {
		return User{}, ErrTaken
	}
	user := User{Email: email, Role: role, salt: rand.Text()}
	user.hash = digest(password, user.salt)
	u.byEmail[email] = user
	return user, nil
}

func (u *Users) Login(email, password string) (string, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	user, known := u.byEmail[normalize(email)]
	if !known || subtle.ConstantTimeCompare(user.hash, digest(password, user.salt)) != 1 {
		return "", ErrDenied
	}
	token := rand.Text()
	u.tokens[token] = grant{user, u.now().Add(tokenLife)}
	return token, nil
}

func (u *Users) Lookup(token string) (User, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	g, found := u.tokens[token]
	if !found || !u.now().Before(g.expires) {
		return User{}, ErrDenied
	}
	return g.user, nil
}

func (u *Users) Logout(token string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.tokens, token)
}
