package httpclient

import (
	"slices"
	"strings"
)

// maxCookies bounds a jar, as browsers do. The oldest give way.
const maxCookies = 3000

// Jar holds the cookies of a session, or of one request's redirects. Its methods leave it as it is. Unlike
// net/http/cookiejar, it remembers a deletion, which has to remove a cookie that the scenario gave.
type Jar []Cookie

// With returns the jar as it is after a reply has set some cookies.
func (j Jar) With(set []Cookie) Jar {
	j = slices.Clone(j)
	for _, cookie := range set {
		if i := slices.IndexFunc(j, func(c Cookie) bool { return c.Name == cookie.Name && c.scope == cookie.scope }); i >= 0 {
			j[i] = cookie
		} else if cookie.scope != (scope{}) {
			j = append(j[max(len(j)+1-maxCookies, 0):], cookie)
		}
	}
	return j
}

// Without returns the jar without the cookies that some Cookie headers name.
func (j Jar) Without(given []string) Jar {
	pairs := cookiePairs(given)
	return slices.DeleteFunc(slices.Clone(j), func(c Cookie) bool { return slices.ContainsFunc(pairs, c.isNamedBy) })
}

// Live returns the cookies that have not expired.
func (j Jar) Live() []Cookie { return slices.DeleteFunc(slices.Clone(j), Cookie.expired) }

func (c Cookie) isNamedBy(pair string) bool {
	name, _, _ := strings.Cut(pair, "=")
	return c.Name == strings.TrimSpace(name)
}

func cookiePairs(headers []string) (pairs []string) {
	for pair := range strings.SplitSeq(strings.Join(headers, ";"), ";") {
		if pair = strings.TrimSpace(pair); pair != "" {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// at returns the cookies for a site, those with the longest path first.
func (j Jar) at(to site) Jar {
	apply := slices.DeleteFunc(slices.Clone(j), func(c Cookie) bool { return !c.scope.covers(to) || c.secure && !to.secure() })
	slices.SortStableFunc(apply, func(a, b Cookie) int { return len(b.scope.path) - len(a.scope.path) })
	return apply
}

// others returns what is left of some Cookie headers without the jar's names.
func (j Jar) others(given []string) []string {
	if len(j) == 0 {
		return given
	}
	return slices.DeleteFunc(cookiePairs(given), func(pair string) bool {
		return slices.ContainsFunc(j, func(c Cookie) bool { return c.isNamedBy(pair) })
	})
}

// header returns one Cookie header: the given cookies that the jar has not replaced, then the jar's.
func (j Jar) header(to site, given []string) string {
	apply := j.at(to)
	pairs := apply.others(given)
	for _, c := range apply.Live() {
		pairs = append(pairs, c.Name+"="+c.Value)
	}
	return strings.Join(pairs, "; ")
}
