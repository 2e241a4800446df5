package githttp

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/twins/internal/gitstore"
	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
)

const flush = "0000"

func packet(text string) string { return fmt.Sprintf("%04x%s", len(text)+4, text) }

func advertisePush(repo *hub.Repo) []byte {
	repo.Lock()
	defer repo.Unlock()
	var lines []string
	for _, ref := range repo.Git.Names() {
		if !strings.HasPrefix(ref, "refs/pull/") {
			lines = append(lines, repo.Git.Get(ref)+" "+ref)
		}
	}
	if lines == nil {
		lines = []string{gitstore.ZeroID + " capabilities^{}"}
	}
	lines[0] += "\x00report-status delete-refs side-band-64k quiet atomic ofs-delta object-format=sha1"
	reply := []byte(packet("# service="+Push+"\n") + flush)
	for _, line := range lines {
		reply = append(reply, packet(line+"\n")...)
	}
	return append(reply, flush...)
}

type pushRequest struct {
	updates      []hub.RefUpdate
	capabilities []string
	pack         []byte
}

var commandPattern = lazyregexp.New(`^(?:0{40}|([0-9a-f]{40})) (?:0{40}|([0-9a-f]{40})) ([^\x00\n]+)(?:\x00(.*))?\n?$`)

func parsePush(body []byte) (p pushRequest, ok bool) {
	for len(body) >= 4 {
		size, err := strconv.ParseUint(string(body[:4]), 16, 16)
		if err == nil && size == 0 {
			p.pack = body[4:]
			return p, true
		}
		if err != nil || size < 4 || int(size) > len(body) {
			break
		}
		line := string(body[4:size])
		body = body[size:]
		if m := commandPattern.FindStringSubmatch(line); m != nil {
			p.updates = append(p.updates, hub.RefUpdate{Old: m[1], New: m[2], Ref: m[3]})
			p.capabilities = append(p.capabilities, strings.Fields(m[4])...)
		} else if !strings.HasPrefix(line, "shallow ") {
			break
		}
	}
	return p, false
}

func push(repo *hub.Repo, actor hub.Actor, body []byte) ([]byte, error) {
	request, ok := parsePush(body)
	if !ok {
		return nil, hub.Refuse(http.StatusBadRequest, "Bad request: this is not a push")
	}
	if request.updates == nil {
		return nil, nil // git tries its credentials this way before a large push
	}
	var tips []string
	for _, u := range request.updates {
		if u.New != "" {
			tips = append(tips, u.New)
		}
	}
	if err := repo.Git.Objects.Receive(request.pack, tips); err != nil {
		missing := hub.Rejection{Reason: "missing necessary objects", Detail: "error: " + err.Error() + "\n"}
		return request.report(slices.Repeat([]hub.Rejection{missing}, len(request.updates))), nil
	}
	repo.Lock()
	defer repo.Unlock()
	rejections, err := repo.Push(actor, request.updates, slices.Contains(request.capabilities, "atomic"))
	if err != nil {
		return nil, err
	}
	return request.report(rejections), nil
}

func (p pushRequest) report(rejections []hub.Rejection) []byte {
	status, messages := []byte(packet("unpack ok\n")), []byte{}
	for i, rejection := range rejections {
		line := "ok " + p.updates[i].Ref
		if rejection.Reason != "" {
			line = "ng " + p.updates[i].Ref + " " + rejection.Reason
		}
		status, messages = append(status, packet(line+"\n")...), append(messages, rejection.Detail...)
	}
	status = append(status, flush...)
	if !slices.Contains(p.capabilities, "side-band-64k") {
		return status
	}
	return slices.Concat(sideBand("\x02", messages), sideBand("\x01", status), []byte(flush))
}

func sideBand(band string, data []byte) (out []byte) {
	for chunk := range slices.Chunk(data, 65000) {
		out = append(out, packet(band+string(chunk))...)
	}
	return out
}
