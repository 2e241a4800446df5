package gate

import "testing"

func TestOnlyATrustedAuthorGetsAnAllow(t *testing.T) {
	t.Parallel()
	p := mergingProject(t)
	pull := p.Open(p.Harmless())
	p.SetRole("author", "pull")
	if p.judge(pull, "REVIEW author_not_trusted"); pull.Merged() {
		t.Fatal("the change of an author who may only read was merged")
	}
	p.SetRole("author", "push")
	p.judge(pull, "ALLOW")
}
