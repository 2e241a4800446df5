package engine

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"net/url"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

var hashes = map[string]func() hash.Hash{"sha1": sha1.New, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New}

// unknownHash does not repeat the argument, which is the key if they are in the wrong order.
const unknownHash = `sigil.hmac(hash, key, text) takes "sha1", "sha256", "sha384" or "sha512" as its hash`

// maxGrowth is how many times longer an encoding can make a text.
const maxGrowth = 3

func encoder(encode func(string) string) builtin {
	return func(r *run, state *lua.LState) int {
		text := state.CheckString(1)
		r.reserve(maxGrowth * float64(len(text)))
		return pushAll(state, lua.LString(encode(text)))
	}
}

// decoder shows the text in its error, and not the library's words, which quote a piece that masking would not recognise.
func decoder(name string, decode func(string) (string, error)) builtin {
	return func(r *run, state *lua.LState) int {
		text := state.CheckString(1)
		plain, err := decode(text)
		if err != nil {
			state.RaiseError("sigil.%s.decode cannot decode %s", name, r.render(lua.LString(text), maxLine))
		}
		return pushAll(state, lua.LString(plain))
	}
}

func (r *run) base64Encode(state *lua.LState) int {
	encoding := base64.StdEncoding
	if lua.LVAsBool(r.options(state, 2, "sigil.base64.encode", "url").RawGetString("url")) {
		encoding = base64.RawURLEncoding
	}
	return encoder(func(text string) string { return encoding.EncodeToString([]byte(text)) })(r, state)
}

// decodeBase64 takes either alphabet, with or without padding.
func decodeBase64(text string) (string, error) {
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(text, "-_") {
		encoding = base64.RawURLEncoding
	}
	plain, err := encoding.DecodeString(strings.TrimRight(text, "=\r\n"))
	return string(plain), err
}

func encodeHex(text string) string { return hex.EncodeToString([]byte(text)) }

func decodeHex(text string) (string, error) {
	plain, err := hex.DecodeString(text)
	return string(plain), err
}

// encodeURL writes a space as %20, which is right in a path as well as in a query.
func encodeURL(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func (*run) sha256(state *lua.LState) int {
	sum := sha256.Sum256([]byte(state.CheckString(1)))
	return pushAll(state, lua.LString(hex.EncodeToString(sum[:])))
}

func (*run) hmac(state *lua.LState) int {
	newHash, known := hashes[state.CheckString(1)]
	if !known {
		state.RaiseError("%s", unknownHash)
	}
	mac := hmac.New(newHash, []byte(state.CheckString(2)))
	mac.Write([]byte(state.CheckString(3)))
	return pushAll(state, lua.LString(hex.EncodeToString(mac.Sum(nil))))
}
