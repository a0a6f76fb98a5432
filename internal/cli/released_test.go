package cli

import (
	"os"
	"strings"
	"testing"
)

func TestReleasedCommandsAndFlagsRemain(t *testing.T) {
	text, err := os.ReadFile("testdata/released-commands.txt")
	if err != nil {
		t.Fatal(err)
	}
	root := newRoot("purser")
	root.InitDefaultVersionFlag()
	for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		path, _, _ := strings.Cut(line, " -")
		cmd, _, err := root.Find(strings.Fields(path)[1:])
		if err != nil || cmd.CommandPath() != path {
			t.Errorf("the command %q is gone", path)
			continue
		}
		for word := range strings.FieldsSeq(strings.TrimPrefix(line, path)) {
			names, values, _ := strings.Cut(word, "=")
			short, name, _ := strings.Cut(names, "--")
			flag := cmd.Flag(name)
			if flag == nil || short != "" && flag.Shorthand != strings.Trim(short, "-,") {
				t.Errorf("%s: the flag %s is gone", path, names)
				continue
			}
			for value := range strings.FieldsFuncSeq(values, func(r rune) bool { return r == '|' }) {
				if err := flag.Value.Set(value); err != nil {
					t.Errorf("%s --%s: %v", path, name, err)
				}
			}
		}
	}
}

func TestEveryCommandThatPrintsForPeopleTakesText(t *testing.T) {
	for _, cmd := range everyCommand(newRoot("purser")) {
		if flag := cmd.Flag("output"); flag != nil && (flag.DefValue == "table" || flag.DefValue == "text") {
			if err := flag.Value.Set("text"); err != nil {
				t.Errorf("%s: %v", cmd.CommandPath(), err)
			}
		}
	}
}
