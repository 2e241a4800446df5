package setup

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/engine"
)

// luaSettings is the language server's own file. It is the user's once it exists.
const luaSettings = ".luarc.json"

// editorFiles returns what editors need to complete scenarios and the config, by path.
func editorFiles() map[string]string {
	return map[string]string{
		".sigil/types/sigil.lua":         engine.Types,
		".sigil/types/sigil.schema.json": Schema(),
		luaSettings: `{
  "runtime.version": "LuaJIT",
  "runtime.pathStrict": false,
  "workspace.library": [".sigil/types"]
}
`,
	}
}

// WriteEditorFiles brings the editor's files in dir up to date, and lists them on log.
func WriteEditorFiles(dir string, log io.Writer) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	files := editorFiles()
	if _, err := root.Lstat(luaSettings); !errors.Is(err, fs.ErrNotExist) {
		delete(files, luaSettings)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := cmp.Or(root.MkdirAll(filepath.Dir(name), 0o755), root.WriteFile(name, []byte(files[name]), 0o644)); err != nil {
			return err
		}
		fmt.Fprintln(log, "wrote", name)
	}
	return nil
}

// Schema returns the config's JSON Schema.
func Schema() string {
	encoded, _ := json.MarshalIndent(config.JSONSchema(), "", "  ") // plain values
	return string(encoded) + "\n"
}
