package hub

import "slices"

// Stack is a chain of pull requests, lowest first, each based on the branch of the one below.
type Stack struct {
	ID     int64
	Number int
	Pulls  []*Pull
}

// CreateStack ties open pull requests together.
func (r *Repo) CreateStack(numbers []int) (*Stack, error) {
	invalid := Invalid("PullRequestStack", "pull_requests", "")
	if len(numbers) < 2 {
		return nil, invalid
	}
	stack := &Stack{ID: r.hub.nextID(), Number: len(r.stacks) + 1}
	for i, number := range numbers {
		p, err := r.Pull(number)
		if err != nil || !p.Open() || p.HeadRepo != r || p.stacked() || i > 0 && p.BaseRef != stack.Pulls[i-1].HeadRef {
			return nil, invalid
		}
		stack.Pulls = append(stack.Pulls, p)
	}
	r.stacks = append(r.stacks, stack)
	return stack, nil
}

// Unstack dissolves a stack.
func (r *Repo) Unstack(number int) error {
	stack, err := Lookup(r.stacks, func(s *Stack) bool { return s.Number == number && len(s.Pulls) > 0 })
	if err == nil {
		stack.Pulls = nil
	}
	return err
}

func (p *Pull) stacked() bool {
	return slices.ContainsFunc(p.Repo.stacks, func(s *Stack) bool { return slices.Contains(s.Pulls, p) })
}
