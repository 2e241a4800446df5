package sandbox

import (
	"os"
	"path/filepath"
	"strings"
)

// systemPaths are always shown. /etc is listed piece by piece, because a gate
// that runs as root passes root's file access on to the sandbox's user.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/ld-musl-*.path",
	"/etc/nsswitch.conf", "/etc/host.conf", "/etc/gai.conf", "/etc/protocols", "/etc/services",
	"/etc/localtime", "/etc/timezone", "/etc/locale.alias", "/etc/os-release", "/etc/debian_version",
	"/etc/mime.types", "/etc/fonts", "/etc/java-*", "/etc/python3*", "/etc/perl", "/etc/php", "/etc/maven/m2.conf", "/etc/maven/logging",
	"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates",
	"/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/crypto-policies",
}

// reservedPaths are the sandbox's own, or full of sockets, to which a read-only
// mount is no obstacle.
var reservedPaths = []string{"/proc", "/sys", "/dev", "/run", "/var/run", "/sigil"}

// sharedPaths hold a bit of everything.
var sharedPaths = []string{
	"~", "~/.cache", "~/.config", "~/.local/share", "~/.local/state",
	"/root", "/home", "/etc", "/tmp", "/var/lib", "/var/tmp", "/run",
}

// secretPaths are where common tools keep credentials and sockets.
var secretPaths = []string{
	"~/.ssh", "~/.gnupg", "~/.aws", "~/.azure", "~/.kube", "~/.netrc", "~/.git-credentials", "~/.npmrc", "~/.pypirc",
	"~/.docker", "~/.config/gh", "~/.config/gcloud", "~/.gem/credentials",
	"~/.cargo/credentials", "~/.cargo/credentials.toml", "~/.m2/settings.xml", "~/.gradle/gradle.properties",
	"/etc/shadow", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private", "/etc/pki/tls/private",
	"/usr/etc", "/usr/local/etc/npmrc", "/usr/local/etc/ssh", "/usr/local/etc/ssl/private",
}

func secretPathsFromEnv() []string {
	paths := []string{os.Getenv("SSH_AUTH_SOCK"), os.Getenv("XDG_RUNTIME_DIR")}
	if socket, local := strings.CutPrefix(os.Getenv("DOCKER_HOST"), "unix://"); local {
		paths = append(paths, socket)
	}
	if dir, err := os.UserConfigDir(); err == nil {
		paths = append(paths, filepath.Join(dir, "sigil-ci"), filepath.Join(dir, "gh"))
	}
	if cargo := os.Getenv("CARGO_HOME"); cargo != "" {
		paths = append(paths, filepath.Join(cargo, "credentials"), filepath.Join(cargo, "credentials.toml"))
	}
	return paths
}
