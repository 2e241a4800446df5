package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The only variables of the gate's that a program is given.
var (
	toolchainVariables = []string{
		"GOFLAGS", "GOTOOLCHAIN", "JAVA_HOME", "PYENV_ROOT", "PYENV_VERSION", "RBENV_ROOT", "RBENV_VERSION", "RUSTUP_TOOLCHAIN",
	}
	downloadVariables = []string{
		"GOPROXY", "GONOPROXY", "GOPRIVATE", "GOSUMDB", "GONOSUMDB",
		"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
	}
	// Each of these names certificates, which are shown too.
	certificateVariables = []string{
		"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "REQUESTS_CA_BUNDLE",
	}
)

func (v *View) addSettings() {
	saved := savedGoSettings()
	harmless := func(names []string) (env []string) {
		for _, name := range names {
			// An "@" means that a URL has a user or password.
			if value := cmp.Or(os.Getenv(name), saved[name]); value != "" && !strings.Contains(value, "@") {
				env = append(env, name+"="+value)
			}
		}
		return env
	}
	v.env = append(v.env, harmless(toolchainVariables)...)
	v.buildEnv = harmless(downloadVariables)

	for _, name := range certificateVariables {
		v.passPaths(name, v.add)
	}
	// Python from GitHub's tool cache finds its own library this way.
	v.passPaths("LD_LIBRARY_PATH", v.shows)
}

// passPaths passes on a variable that lists paths, with only those that the program will see.
func (v *View) passPaths(name string, shown func(path string) bool) {
	paths := slices.DeleteFunc(filepath.SplitList(os.Getenv(name)), func(path string) bool { return !shown(path) })
	if len(paths) > 0 {
		v.env = append(v.env, name+"="+strings.Join(paths, ":"))
	}
}

// savedGoSettings reads what "go env -w" has written.
func savedGoSettings() map[string]string {
	configDir, _ := os.UserConfigDir()
	file := cmp.Or(os.Getenv("GOENV"), filepath.Join(configDir, "go", "env"))
	if !filepath.IsAbs(file) {
		return nil
	}
	text, _ := os.ReadFile(file)
	settings := map[string]string{}
	for line := range strings.Lines(string(text)) {
		if name, value, found := strings.Cut(strings.TrimSpace(line), "="); found {
			settings[name] = value
		}
	}
	return settings
}
