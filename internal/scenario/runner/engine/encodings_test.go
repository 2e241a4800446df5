package engine

import (
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

func TestEncodingsAndHashes(t *testing.T) {
	b := newBench(t)
	b.holds(t, `
expect(sigil.base64.encode("\251\255") == "+/8=" and sigil.base64.encode("\251\255", { url = true }) == "-_8")
for _, text in ipairs({ "+/8=", "+/8", "-_8", "+/\n8=\n" }) do expect(sigil.base64.decode(text) == "\251\255") end
expect(sigil.hex.encode("\0\255") == "00ff" and sigil.hex.decode("00Ff") == "\0\255")
expect(sigil.url.encode("a b/é+~") == "a%20b%2F%C3%A9%2B~" and sigil.url.decode("a+b%20%2B") == "a b +")
expect(sigil.sha256("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")
local mac = sigil.hmac("sha1", "key", "text") expect(#mac == 40 and mac:sub(1, 32) == "369e2959eb49450338b212748f77d8de")
local mac = sigil.hmac("sha256", "key", "text") expect(#mac == 64 and mac:sub(1, 32) == "6afa9046a9579cad143a384c1b564b9a")
local mac = sigil.hmac("sha384", "key", "text") expect(#mac == 96 and mac:sub(1, 32) == "57c1323ef95b53bc7371d770cd31419d")
local mac = sigil.hmac("sha512", "key", "text") expect(#mac == 128 and mac:sub(1, 32) == "b585312acdd38ec13f13bb4cba35a754")`)
	for call, want := range map[string]string{
		`sigil.base64.decode("a!")`:   `sigil.base64.decode cannot decode "a!"`,
		`sigil.hex.decode("abc")`:     `sigil.hex.decode cannot decode "abc"`,
		`sigil.url.decode("100%")`:    `sigil.url.decode cannot decode "100%"`,
		`sigil.hmac("md5", "k", "a")`: `takes "sha1", "sha256"`,
		`sigil.hmac("sha1", nil, "")`: "string expected, got nil",
	} {
		wantFailure(t, call, b.run(t, "", call).Failure, wire.Crash, want)
	}
}

func TestNoEncodingShowsASecret(t *testing.T) {
	b := newBench(t)
	b.Env = map[string]wire.EnvValue{"KEY": {Value: "dummy Zebra/%zz?>", Secret: true}}
	for _, name := range []string{"base64", "hex", "url"} {
		for _, use := range []string{"encode", "decode"} {
			text := b.run(t, "", `error(sigil.`+name+"."+use+`(sigil.env("KEY")))`).Failure.Message
			if !strings.HasSuffix(strings.TrimRight(text, `="`), "***") {
				t.Errorf("%s.%s gave %s", name, use, text)
			}
		}
	}
}
