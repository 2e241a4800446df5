package ghclient

import (
	"cmp"
	"net/url"
	"strings"
)

// Endpoints are the roots of one GitHub host, each without a final slash.
type Endpoints struct {
	REST    string
	GraphQL string
	// Web is where pages and git repositories are served.
	Web string
}

// ParseEndpoints derives a host's roots from its REST root:
//
//	https://api.github.com       github.com; also "" and https://github.com
//	https://api.SUB.ghe.com      GHE.com; also https://SUB.ghe.com
//	https://HOST/api/v3          GitHub Enterprise Server
//
// Any other address is taken to serve all three from that root.
func ParseEndpoints(apiURL string) (Endpoints, error) {
	u, err := url.Parse(cmp.Or(strings.TrimSpace(apiURL), "https://api.github.com"))
	if err != nil || (u.Scheme != "https" && u.Scheme != "http") || u.Hostname() == "" ||
		u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		// The address is not repeated, since it may hold a password.
		return Endpoints{}, &failure{
			message: "the GitHub API address is not an http or https URL free of credentials, query and fragment",
			hint:    addressHint,
		}
	}
	host := strings.ToLower(u.Host)
	if web := strings.TrimPrefix(host, "api."); web == "github.com" || strings.HasSuffix(web, ".ghe.com") {
		return Endpoints{REST: "https://api." + web, GraphQL: "https://api." + web + "/graphql", Web: "https://" + web}, nil
	}
	root := u.Scheme + "://" + host + strings.TrimRight(u.EscapedPath(), "/")
	if web, isServer := strings.CutSuffix(root, "/api/v3"); isServer {
		return Endpoints{REST: root, GraphQL: web + "/api/graphql", Web: web}, nil
	}
	return Endpoints{REST: root, GraphQL: root + "/graphql", Web: root}, nil
}

const addressHint = "the API address is https://api.github.com, https://api.SUB.ghe.com or https://HOST/api/v3"
