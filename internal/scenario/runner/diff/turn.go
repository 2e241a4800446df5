package diff

import "slices"

// pair is the two sides' exchanges at one turn of one run.
type pair struct {
	start, number int
	was, now      *Exchange
	// afterFailure is true if an earlier request of the run failed on one side, which may have left the sides in different states.
	afterFailure bool
}

// turn is the nth request from one line, in each run that sent it on both sides.
type turn []pair

type turnKey struct {
	site string
	n    int
	// retry marks the request that followed the nth one's failure.
	retry bool
}

// attempts finds a run's exchange for each turn. A request that is sent again after a failure takes no turn of its own,
// so that retries do not shift the later ones.
func attempts(exchanges []Exchange) (order []turnKey, byKey map[turnKey]*Exchange) {
	byKey = make(map[turnKey]*Exchange, len(exchanges))
	last, sent := map[string]*Exchange{}, map[string]int{}
	for i := range exchanges {
		e := &exchanges[i]
		key := turnKey{site: e.Site, n: sent[e.Site]}
		if before := last[e.Site]; before != nil && before.Failed() && !e.Failed() && e.Request.asksTheSame(before.Request) {
			key.n, key.retry = key.n-1, true
		} else {
			sent[e.Site]++
		}
		order, byKey[key], last[e.Site] = append(order, key), e, e
	}
	return order, byKey
}

// turns pairs the exchanges, in the order of their first use.
func turns(baseline, change []Run) (all []turn) {
	places := map[turnKey]int{}
	for r, run := range change {
		order, was := attempts(baseline[r].Exchanges)
		_, now := attempts(run.Exchanges)
		afterFailure := false
		for _, key := range order {
			if now[key] == nil {
				continue
			}
			place, known := places[key]
			if !known {
				place, places[key], all = len(all), len(all), append(all, make(turn, 0, len(change)))
			}
			all[place] = append(all[place], pair{run.Start, run.Number, was[key], now[key], afterFailure})
			afterFailure = afterFailure || was[key].Failed() || now[key].Failed()
		}
	}
	return all
}

func (t turn) where(keep func(pair) bool) turn {
	drop := func(p pair) bool { return !keep(p) }
	if !slices.ContainsFunc(t, drop) {
		return t
	}
	return slices.DeleteFunc(slices.Clone(t), drop)
}

// usual returns the baseline's exchange whose reading is the most common. A tie goes to one that did not fail.
func (t turn) usual(read func(*Exchange) string) (usual *Exchange) {
	counts, most := map[string]int{}, 0
	for _, p := range t {
		value := read(p.was)
		if counts[value]++; counts[value] > most || counts[value] == most && usual.Failed() {
			usual, most = p.was, counts[value]
		}
	}
	return usual
}

// seeded reports whether the request differs between the runs, and not between the sides.
func (t turn) seeded() bool {
	return slices.ContainsFunc(t, func(p pair) bool { return !p.was.Request.asksTheSame(t[0].was.Request) }) &&
		!slices.ContainsFunc(t, func(p pair) bool { return !p.was.Request.asksTheSame(p.now.Request) })
}

// endpoint also takes for ids the segments that differ between the runs.
func (t turn) endpoint() string {
	endpoint := t[0].was.Endpoint
	for _, p := range t {
		if p.was.Endpoint != endpoint {
			endpoint = WithIDs(endpoint, p.was.Endpoint)
		}
	}
	return endpoint
}
