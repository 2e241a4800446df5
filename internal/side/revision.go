package side

// The variables that stand in for the .git that a side lacks.
const (
	commitVariable  = "SIGIL_COMMIT"
	versionVariable = "SIGIL_VERSION"
)

// Revision is what a build would ask git for.
type Revision struct {
	Commit string
	// Version is as "git describe --tags" gives it.
	Version string
}

func (r Revision) env() []string {
	return []string{commitVariable + "=" + r.Commit, versionVariable + "=" + r.Version}
}
