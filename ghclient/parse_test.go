package ghclient_test

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

func TestEndpointsAreDerivedFromTheAPIAddress(t *testing.T) {
	dotCom := ghclient.Endpoints{REST: "https://api.github.com", GraphQL: "https://api.github.com/graphql", Web: "https://github.com"}
	gheCom := ghclient.Endpoints{REST: "https://api.acme.ghe.com", GraphQL: "https://api.acme.ghe.com/graphql", Web: "https://acme.ghe.com"}
	for address, want := range map[string]ghclient.Endpoints{
		"":                          dotCom,
		"https://api.github.com":    dotCom,
		"https://API.GitHub.com/":   dotCom,
		"https://github.com":        dotCom,
		"http://api.github.com":     dotCom,
		"https://api.acme.ghe.com/": gheCom,
		"https://acme.ghe.com":      gheCom,
		"https://git.example:8443/api/v3/": {
			REST: "https://git.example:8443/api/v3", GraphQL: "https://git.example:8443/api/graphql", Web: "https://git.example:8443"},
		"https://api.example/api/v3": {
			REST: "https://api.example/api/v3", GraphQL: "https://api.example/api/graphql", Web: "https://api.example"},
		"http://127.0.0.1:8123": {
			REST: "http://127.0.0.1:8123", GraphQL: "http://127.0.0.1:8123/graphql", Web: "http://127.0.0.1:8123"},
	} {
		if got, err := ghclient.ParseEndpoints(" " + address + "\n"); err != nil || got != want {
			t.Errorf("ParseEndpoints(%q) = %+v, %v; want %+v", address, got, err, want)
		}
	}
	for _, address := range []string{
		"api.github.com", "ftp://git.example", "https://", "https://me:hunter2@git.example", "https://git.example?x=1", "https://a b",
	} {
		_, err := ghclient.ParseEndpoints(address)
		if err == nil || !strings.Contains(hint.Of(err), "/api/v3") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("ParseEndpoints(%q): got %v, want an error with a hint and no password", address, err)
		}
	}
}

func TestParsePullRef(t *testing.T) {
	for text, host := range map[string]string{
		"acme/api.v2#42":                                               "",
		"https://github.com/acme/api.v2/pull/42":                       "github.com",
		"https://www.GitHub.com/acme/api.v2/pull/42/":                  "github.com",
		"https://github.com/acme/api.v2/pull/42/files?w=1#diff-3":      "github.com",
		"http://git.example:8080/acme/api.v2/pull/42#issuecomment-999": "git.example:8080",
	} {
		want := ghclient.PullRef{Repo: ghclient.Repo{Owner: "acme", Name: "api.v2"}, Number: 42, Host: host}
		if got, err := ghclient.ParsePullRef(" " + text + "\r\n"); err != nil || got != want {
			t.Errorf("ParsePullRef(%q) = %+v, %v; want %+v", text, got, err, want)
		}
	}
	for text, why := range map[string]string{
		"":                                       "no #NUMBER",
		"acme/api":                               "no #NUMBER",
		"#42":                                    "owner/repo",
		"api#42":                                 "owner/repo",
		"acme/api/more#42":                       "owner/repo",
		"acme/..#42":                             "owner/repo",
		"acme/api#":                              "whole number",
		"acme/api#0":                             "whole number",
		"acme/api#-1":                            "whole number",
		"acme/api#4x":                            "whole number",
		"acme/api#2147483648":                    "whole number",
		"https://github.com/acme/api/issues/42":  "/pull/NUMBER",
		"https://github.com/acme/api":            "/pull/NUMBER",
		"https://github.com/acme/api/pull/new/x": "whole number",
		"ssh://github.com/acme/api/pull/42":      "http or https",
	} {
		_, err := ghclient.ParsePullRef(text)
		if err == nil || !strings.Contains(err.Error(), why) || !strings.Contains(hint.Of(err), "owner/repo#42") {
			t.Errorf("ParsePullRef(%q): got %v, want an error with %q and a hint", text, err, why)
		}
	}
}

// Property: a reference that parses reads back from its own spelling.
func FuzzParsePullRef(f *testing.F) {
	f.Add("acme/api#42")
	f.Add("https://github.com/acme/api/pull/42/files")
	f.Fuzz(func(t *testing.T, text string) {
		ref, err := ghclient.ParsePullRef(text)
		if err != nil {
			return
		}
		ref.Host = ""
		if again, err := ghclient.ParsePullRef(ref.String()); err != nil || again != ref {
			t.Errorf("%q gives %v, which reads back as %v, %v", text, ref, again, err)
		}
	})
}

func TestFitDescription(t *testing.T) {
	for text, want := range map[string]string{
		"sigil: ALLOW — clean":   "sigil: ALLOW — clean",
		strings.Repeat("é", 140): strings.Repeat("é", 140),
		strings.Repeat("é", 141): strings.Repeat("é", 139) + "…",
		"ship 🚀 it":              "ship \uFFFD it",
		"cut \xf0":               "cut \uFFFD",
	} {
		got := ghclient.FitDescription(text)
		if got != want || !utf8.ValidString(got) || ghclient.FitDescription(got) != got {
			t.Errorf("FitDescription(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestNewRefusesBadOptions(t *testing.T) {
	for want, opts := range map[string]ghclient.Options{
		"no GitHub token":          {Token: " \n"},
		"contains a space":         {Token: "Bearer hunter2"},
		"not ASCII":                {Token: "\uFEFFhunter2"},
		"both a GitHub token":      {Token: "hunter2", AppID: 1, PrivateKey: []byte("hunter2")},
		"its id and its private":   {AppID: 1},
		"not an RSA key":           {AppID: 1, PrivateKey: []byte("hunter2.pem")},
		"must not be negative":     {Token: "hunter2", Attempts: -1},
		"not an http or https URL": {Token: "hunter2", APIURL: "git.example"},
	} {
		_, err := ghclient.New(opts)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want an error with %q and no secret", err, want)
		}
	}
	_, err := ghclient.New(ghclient.Options{})
	if !errors.Is(err, ghclient.ErrUnauthorized) || !strings.Contains(hint.Of(err), "GITHUB_TOKEN") {
		t.Errorf("without credentials: got %v with hint %q", err, hint.Of(err))
	}
}
