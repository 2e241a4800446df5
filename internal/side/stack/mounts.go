package stack

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// A givenFile is a secret or a config, as one service gets it: one of the side's files, or else content.
type givenFile struct{ target, path, content string }

// checkMounts makes each source relative to the side's files, and reports whether any is there.
func (s *Stack) checkMounts(t Template) (mounted bool, err error) {
	s.given = map[string][]givenFile{}
	for _, name := range s.project.ServiceNames() {
		service := s.project.Services[name]
		for i, volume := range service.Volumes {
			switch volume.Type {
			case types.VolumeTypeVolume, types.VolumeTypeTmpfs:
			case types.VolumeTypeBind:
				mounted = true
				if service.Volumes[i].Source, err = inTree(name, "volumes", path.Dir(t.Path), volume.Source); err != nil {
					return false, err
				}
			default:
				return false, fmt.Errorf("service %q sets volumes of type %s, which is not allowed", name, volume.Type)
			}
			if volume.Volume != nil && volume.Volume.Subpath != "" {
				return false, fmt.Errorf("service %q sets volumes with a subpath, which is not allowed", name)
			}
		}
		for _, use := range service.Secrets {
			secret := types.FileObjectConfig(s.project.Secrets[use.Source])
			err = cmp.Or(err, s.give(t, name, "secrets", secret, under("/run/secrets", cmp.Or(use.Target, use.Source))))
		}
		for _, use := range service.Configs {
			config := types.FileObjectConfig(s.project.Configs[use.Source])
			err = cmp.Or(err, s.give(t, name, "configs", config, under("/", cmp.Or(use.Target, use.Source))))
		}
		if err != nil {
			return false, err
		}
	}
	return mounted, nil
}

func under(folder, target string) string {
	if path.IsAbs(target) {
		return target
	}
	return path.Join(folder, target)
}

func (s *Stack) give(t Template, service, key string, from types.FileObjectConfig, target string) (err error) {
	file := givenFile{target: target, content: from.Content}
	switch {
	case from.File != "":
		file.path, err = inTree(service, key, path.Dir(t.Path), from.File)
		if err == nil {
			if _, readErr := t.ReadFile(file.path); errors.Is(readErr, fs.ErrNotExist) {
				err = lacking(file.path)
			}
		}
	case from.Environment != "":
		var set bool
		if file.content, set = s.project.Environment.Resolve(from.Environment); !set {
			err = unset(from.Environment)
		}
	}
	s.given[service] = append(s.given[service], file)
	return err
}

func inTree(service, key, from, name string) (string, error) {
	joined := path.Join(from, name)
	if path.IsAbs(name) || strings.HasPrefix(name, "~") || strings.Contains(name, ":") || !filepath.IsLocal(joined) {
		return "", hint.With(fmt.Errorf("service %q sets %s to %q, which is outside the side's files", service, key, name),
			"use a path in the repository, from the template's folder; or remove it, in a copy that compose_template points to")
	}
	return joined, nil
}

// mountsOf returns a service's mounts. The side's files are read-only, as a service that could write there could swap a
// later service's mount for a link.
func (s *Stack) mountsOf(service types.ServiceConfig, at Placement) (mounts []mount, err error) {
	volumes := slices.Clone(service.Volumes)
	for i, volume := range volumes {
		if volume.Type == types.VolumeTypeBind && s.isMissing(volume.Source, at) {
			// Compose would make an empty folder, as for a database's files.
			volumes[i].Type, volumes[i].Source = types.VolumeTypeVolume, fmt.Sprintf("folder-%.4x", sha256.Sum256([]byte(volume.Source)))
		}
	}
	for _, volume := range volumes {
		m := mount{Type: volume.Type, Source: volume.Source, Target: volume.Target, ReadOnly: volume.ReadOnly}
		if m.Type == types.VolumeTypeBind {
			m.ReadOnly = true
			m.Source, err = at.Locate(m.Source)
		} else {
			err = makeMountPoint(volumes, volume, at)
		}
		if err != nil {
			return nil, err
		}
		mounts = append(mounts, m)
	}
	for _, file := range s.given[service.Name] {
		m := mount{Type: types.VolumeTypeBind, Target: file.target, ReadOnly: true}
		if file.path != "" {
			m.Source, err = at.Locate(file.path)
		} else {
			m.Source, err = at.Save(file.content)
		}
		if err != nil {
			return nil, err
		}
		mounts = append(mounts, m)
	}
	return mounts, nil
}

// isMissing keeps its first answer, as a mount point may be made at that very path.
func (s *Stack) isMissing(name string, at Placement) bool {
	if _, err := at.Locate(name); errors.Is(err, fs.ErrNotExist) {
		s.missing = append(s.missing, name)
	}
	return slices.Contains(s.missing, name)
}

// makeMountPoint makes the folder for a volume inside a read-only mount, such as /app/node_modules in /app, which Docker cannot.
func makeMountPoint(all []types.ServiceVolumeConfig, volume types.ServiceVolumeConfig, at Placement) error {
	for _, outer := range all {
		inside, nested := strings.CutPrefix(path.Clean(volume.Target), path.Clean(outer.Target)+"/")
		if nested && outer.Type == types.VolumeTypeBind {
			if err := at.MakeFolder(path.Join(outer.Source, inside)); err != nil {
				return err
			}
		}
	}
	return nil
}
