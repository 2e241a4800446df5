package probe

import (
	"crypto/sha256"
	"fmt"
	"maps"
)

// ID implements [side.Probe].
func (p *Probe) ID() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	sum := sha256.New()
	for _, g := range p.groups {
		for _, f := range g.files {
			fmt.Fprintln(sum, f.id, f.confirmed, f.statements)
		}
	}
	return fmt.Sprintf("%.16x", sum.Sum(nil))
}

// Saved is all that a probe has collected, apart from its trace. It has an entry for each group.
type Saved []savedGroup

type savedGroup struct {
	Began, Reported, Mapped bool
	Files                   []savedFile
}

type savedFile struct {
	Loaded, Obscured bool
	Ran              map[int]bool
	// Blocks and AlsoReached are kept for Python, where only a program that ran the file can give them.
	Blocks      [][]int       `json:",omitempty"`
	AlsoReached map[int][]int `json:",omitempty"`
}

// Save returns what has been collected so far.
func (p *Probe) Save() (saved Saved) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, g := range p.groups {
		group := savedGroup{Began: g.progress.began, Reported: g.progress.reported, Mapped: g.progress.mapped}
		for _, f := range g.files {
			one := savedFile{Loaded: f.loaded, Obscured: f.obscured, Ran: maps.Clone(f.ran)}
			if g.language == (python{}) {
				one.Blocks, one.AlsoReached = f.blocks, f.alsoReached
			}
			group.Files = append(group.Files, one)
		}
		saved = append(saved, group)
	}
	return saved
}

// Add takes in what a probe with the same [Probe.ID] has saved.
func (p *Probe) Add(saved Saved) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, g := range p.groups[:min(len(p.groups), len(saved))] {
		was, now := saved[i], &g.progress
		now.began, now.reported, now.mapped = now.began || was.Began, now.reported || was.Reported, now.mapped || was.Mapped
		for j, f := range g.files[:min(len(g.files), len(was.Files))] {
			one := was.Files[j]
			f.loaded, f.obscured = f.loaded || one.Loaded, f.obscured || one.Obscured
			if f.blocks == nil && one.Blocks != nil {
				f.blocks, f.alsoReached = one.Blocks, one.AlsoReached
			}
			for block, ran := range one.Ran {
				f.note(block, ran)
			}
		}
	}
}
