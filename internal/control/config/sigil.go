package config

import (
	"fmt"
	"reflect"
	"strings"
)

// Warning names what the file asks for and the gate ignores, or is "".
func (c *Config) Warning() string {
	if len(c.ignored) == 0 {
		return ""
	}
	return fmt.Sprintf("%s has settings of Sigil's that sigil-ci ignores: [%s]", Path, strings.Join(c.ignored, "], ["))
}

// adoptSigil turns a file written for Sigil (runsigil.com) into one of ours. It returns
// the sections that it dropped, and refuses what the gate would be weaker without.
func (r *reader) adoptSigil(root *place, document map[string]any) (ignored []string) {
	unsupported := func(at *place, what, next string) {
		r.refuse(at, what+" is not supported by sigil-ci, and ignoring it would weaken the gate", next)
	}
	for _, section := range []string{"security", "plugins"} {
		if document[section] != nil {
			unsupported(root.key(section), "["+section+"]", "remove it, and do its checks in another required status or in Rego")
		}
	}
	if enabled := subtable(document, "attestation")["enabled"]; enabled != nil && enabled != false {
		unsupported(root.key("attestation"), "an enabled [attestation]", "set enabled = false; every decision is signed in the ledger")
	}
	for _, section := range []string{"judge", "generate", "browser", "feedback", "observability", "attestation"} {
		if subtable(document, section) != nil {
			ignored = append(ignored, section)
			delete(document, section)
		}
	}
	r.refuseKubernetes(root, document)
	for name := range subtable(document, "services") {
		r.refuseKubernetes(root.key("services", name), subtable(document, "services", name))
	}
	for name := range subtable(document, "policy") {
		at, opa := root.key("policy", name, "opa"), subtable(document, "policy", name, "opa")
		if take[bool](r, at, opa, "required") && (opa["policy_path"] == nil || opa["enabled"] == false) {
			r.refuse(at.key("required"), at.String()+" is required, and no policy is enabled",
				"enable it with a policy_path, or remove required")
		}
	}
	at, ledger := root.key("ledger"), subtable(document, "ledger")
	take[string](r, at, ledger, "backend")
	take[bool](r, at, ledger, "auto_sync")
	delete(ledger, "sync_retry")
	keys := subtable(document, "keys")
	for name := range keys {
		if at, entry := root.key("keys", name), subtable(keys, name); entry != nil {
			take[string](r, at, entry, "role")
			if keys[name] = entry["public_key"]; keys[name] == nil || len(entry) != 1 {
				r.refuse(at, at.String()+" takes public_key and role, and nothing else", `or write it as name = "age1…"`)
				delete(keys, name)
			}
		}
	}
	return ignored
}

func (r *reader) refuseKubernetes(at *place, owner map[string]any) {
	if backend, _ := subtable(owner, "deploy")["backend"].(string); strings.EqualFold(backend, "kubernetes") {
		r.refuse(at.key("deploy", "backend"), "the kubernetes backend is not supported by sigil-ci",
			`use "compose", or deploy both sides yourself and use "external"`)
		delete(owner, "deploy")
	}
}

// subtable returns nil for a table that is not there.
func subtable(table map[string]any, keys ...string) map[string]any {
	for _, key := range keys {
		table, _ = table[key].(map[string]any)
	}
	return table
}

// take removes a key, which must have the right type if it is there.
func take[T bool | string](r *reader, at *place, table map[string]any, key string) (value T) {
	if raw, given := table[key]; given {
		r.bind(at.key(key), raw, reflect.ValueOf(&value).Elem(), "")
		delete(table, key)
	}
	return value
}
