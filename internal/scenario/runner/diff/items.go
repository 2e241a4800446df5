package diff

import "strconv"

// itemMarker returns what marks the items of the reference that a document does not have whole, or nil if nothing in the body is
// steady enough for that. It leaves out of each item what is noise, and what is a change of its own.
func (c *comparison) itemMarker() func(*document) marks {
	body := c.reference.fields[""]
	if len(c.reference.items) == 0 || body == nil {
		return nil
	}
	signature, wanted := c.jsonSignature, c.reference.items
	if body.form != jsonForm {
		signature, wanted = c.wordSignature(body)
	}
	if len(wanted) == 0 {
		return nil
	}
	signatures := make([]uint64, len(wanted))
	for i, item := range wanted {
		signatures[i] = signature(c.reference, item)
	}
	return func(d *document) marks {
		all, present := marks{}, map[uint64]int{}
		for _, item := range d.items {
			present[signature(d, item)]++
		}
		for i, item := range wanted {
			if present[signatures[i]]--; present[signatures[i]] < 0 && d.fields[item.path] != nil {
				all.add(mark{field: item.path, aspect: otherItem, node: item.from, detail: strconv.Itoa(item.to)})
			}
		}
		return all
	}
}

func (c *comparison) jsonSignature(d *document, item span) uint64 {
	sum := hash(item.path)
	if d.leaves == nil {
		return sum
	}
	for _, l := range d.leaves[item.from:item.to] {
		if c.reference.fields[l.path] != nil && !c.unsteady[l.path] {
			sum += combine(hash(l.path), hash(l.text))
		}
	}
	return sum
}

// wordSignature sums the words that the baseline always has. It wants only the items that move, as the rest are compared in place.
func (c *comparison) wordSignature(body *field) (signature func(*document, span) uint64, moving []span) {
	if c.noisyNodes[""] == nil {
		return nil, nil
	}
	steady, words := map[string]int{}, make([][]node, len(body.nodes))
	for i, n := range body.nodes {
		words[i] = tokens(n.text)
		for _, word := range words[i] {
			if word.shape == aWord && !c.noise.has(mark{aspect: fewerWords, detail: word.text}) {
				steady[word.text]++
			}
		}
	}
	// moved and stayed count the words before each node that the reference has only once.
	moved, stayed := make([]int, len(words)+1), make([]int, len(words)+1)
	for i := range words {
		moved[i+1], stayed[i+1] = moved[i], stayed[i]
		for j, word := range words[i] {
			switch {
			case steady[word.text] != 1:
			case c.noise.has(mark{aspect: edited, node: i, token: j}):
				moved[i+1]++
			default:
				stayed[i+1]++
			}
		}
	}
	for _, item := range c.reference.items {
		if moved[item.to] > moved[item.from] && stayed[item.to] == stayed[item.from] {
			moving = append(moving, item)
		}
	}
	var summed *document
	var sums []uint64 // of the words before each node of summed
	return func(d *document, item span) uint64 {
		if d.leaves != nil {
			return 0
		}
		if d != summed {
			summed, sums = d, []uint64{0}
			for i, n := range d.fields[""].nodes {
				sums = append(sums, sums[i])
				for _, word := range tokens(n.text) {
					if steady[word.text] > 0 {
						sums[i+1] += hash(word.text)
					}
				}
			}
		}
		return sums[item.to] - sums[item.from]
	}, moving
}
