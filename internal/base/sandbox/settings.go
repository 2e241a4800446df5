package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// The only variables of the gate's that a program is given.
var (
	toolchainVariables = []string{
		"GOFLAGS", "GOTOOLCHAIN", "JAVA_HOME", "PYENV_ROOT", "PYENV_VERSION", "RBENV_ROOT", "RBENV_VERSION", "RUSTUP_TOOLCHAIN",
	}
	registryVariables = []string{
		"GOPROXY", "GOSUMDB", "NPM_CONFIG_REGISTRY", "npm_config_registry", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER",
		"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL",
	}
	downloadVariables = []string{
		"GONOPROXY", "GOPRIVATE", "GONOSUMDB", "PIP_TRUSTED_HOST",
		"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
	}
	// Each of these names certificates, which are shown too.
	certificateVariables = []string{
		"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "REQUESTS_CA_BUNDLE",
		"CARGO_HTTP_CAINFO",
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
	v.buildEnv = harmless(slices.Concat(registryVariables, downloadVariables))
	for _, name := range registryVariables {
		v.registries = append(v.registries, cmp.Or(os.Getenv(name), saved[name]))
	}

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

// Registries returns the words of the gate's own settings for registries, such as GOPROXY. Most are URLs, which may hold passwords.
// They are not parsed here: if this package imported net/url, Go would initialise the largest libraries before the supervisor.
func (v *View) Registries() []string {
	settings := v.registries
	// Go's install holds the default, which a company's name server may point at a mirror of its own.
	if program, err := exec.LookPath("go"); err == nil {
		for _, source := range realPaths([]string{program}) {
			defaults := goSettings(filepath.Join(source, "..", "..", "go.env"))
			settings = append(slices.Clone(settings), defaults["GOPROXY"], "https://"+defaults["GOSUMDB"])
		}
	}
	separates := func(r rune) bool { return r == ',' || r == '|' || unicode.IsSpace(r) }
	return strings.FieldsFunc(strings.Join(settings, " "), separates)
}

// savedGoSettings reads what "go env -w" has written.
func savedGoSettings() map[string]string {
	configDir, _ := os.UserConfigDir()
	return goSettings(cmp.Or(os.Getenv("GOENV"), filepath.Join(configDir, "go", "env")))
}

func goSettings(file string) map[string]string {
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
