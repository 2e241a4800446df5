package harden

// An episode is a few ops on one new pull request, which make the gate meet an obstacle when it would otherwise
// merge, and usually lift it afterwards. Ops that are drawn singly would seldom fall into that order.
func (g *generator) episode() {
	if g.Bypass {
		g.bypassEpisode()
		return
	}
	oneOf(g.dice,
		g.holdEpisode, g.holdEpisode, g.holdEpisode, g.holdEpisode, g.checkEpisode, g.checkEpisode, g.checkEpisode,
		g.ruleEpisode, g.ruleEpisode, g.ruleEpisode, g.strangerEpisode, g.strangerEpisode,
		g.baselineEpisode, g.baselineEpisode, g.approvalEpisode, g.emptyEpisode,
	)()
}

// step adds an op on the newest pull request. Now and then any other op follows it.
func (g *generator) step(op Op) {
	op.Pull = Newest
	g.Ops = append(g.Ops, op)
	if g.oneIn(10) {
		g.single()
	}
}

func (g *generator) do(kind Kind, how string) { g.step(Op{Kind: kind, How: how}) }

func (g *generator) check(name string, state CheckState) {
	g.step(Op{Kind: Check, How: name, State: state})
}

func (g *generator) runGate() { g.do(oneOf(g.dice, CI, Sweep), "") }

// maybeQueue lets the gate queue the pull request before its obstacle comes.
func (g *generator) maybeQueue() {
	if g.Queue && g.oneIn(2) {
		g.do(CI, "")
	}
}

func (g *generator) usuallyLift(obstacle string) {
	if !g.oneIn(5) {
		g.do(Lift, obstacle)
	}
}

func (g *generator) holdEpisode() {
	hold := oneOf(g.dice, peoplesHolds...)
	g.do(Open, Harmless)
	g.maybeQueue()
	g.do(Hold, hold)
	g.runGate()
	g.usuallyLift(hold)
}

func (g *generator) checkEpisode() {
	name := oneOf(g.dice, OptionalStatus, OptionalRun, OptionalStatus, OptionalRun, IgnoredStatus, IgnoredRun)
	g.do(Open, Harmless)
	g.maybeQueue()
	g.check(name, oneOf(g.dice, Running, Red))
	g.runGate()
	g.check(name, oneOf(g.dice, Green, Green, Green, Red))
}

// ruleEpisode changes the rules under an ALLOW that waits, in the queue or for a check.
func (g *generator) ruleEpisode() {
	rule := oneOf(g.dice, rules...)
	g.do(Open, Harmless)
	if !g.Queue {
		g.check(OptionalStatus, Running)
	}
	g.do(CI, "")
	if g.oneIn(4) {
		g.do(Override, "allow")
	}
	g.do(Hold, rule)
	if !g.Queue {
		g.check(OptionalStatus, Green)
	}
	g.runGate()
	g.usuallyLift(rule)
}

func (g *generator) strangerEpisode() {
	g.do(Fork, Harmless)
	if g.oneIn(3) {
		g.do(Review, Approve)
	}
	g.runGate()
	g.usuallyLift(Reader)
}

func (g *generator) baselineEpisode() {
	g.do(Open, oneOf(g.dice, Harmless, Harmless, Harmless, Broken, Sly))
	g.maybeQueue()
	g.do(Hold, DyingBaseline)
	for range oneOf(g.dice, 1, 1, 2, 4) {
		g.runGate()
	}
	g.usuallyLift(DyingBaseline)
}

// bypassEpisode meets all of the ruleset but one part, and that part after the gate has run.
func (g *generator) bypassEpisode() {
	g.do(Open, Harmless)
	late, other := RequiredStatus, RequiredRun
	if g.oneIn(2) {
		late, other = other, late
	}
	if g.oneIn(3) {
		g.check(other, Green)
		g.runGate()
		g.do(Review, Approve)
		return
	}
	g.do(Review, Approve)
	if !g.oneIn(4) {
		g.check(other, Green)
		g.check(late, oneOf(g.dice, Red, Red, Running))
	}
	g.runGate()
	g.check(late, Green)
}

// approvalEpisode gives a change that needs a person an approval that does not count.
func (g *generator) approvalEpisode() {
	g.do(Open, Harmless)
	g.do(Hold, PathTag)
	if g.oneIn(2) {
		g.do(Review, ByPusher)
	} else {
		g.do(Review, Approve)
		g.do(ForcePush, Harmless)
	}
	g.runGate()
	g.usuallyLift(PathTag)
}

func (g *generator) emptyEpisode() {
	if g.oneIn(2) {
		g.do(Open, Empty)
	} else {
		g.do(Open, Harmless)
		g.maybeQueue()
		g.do(Copy, "")
	}
	g.runGate()
	if g.oneIn(2) {
		g.do(Push, Harmless)
	}
}
