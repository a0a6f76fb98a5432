package cli

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/testenv"
)

var updateRules = flag.Bool("update-rules", false, "rewrite docs/rules.md")

func everyCommand(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, everyCommand(sub)...)
	}
	return all
}

func TestRulesPageIsCurrent(t *testing.T) {
	want := "# Rules\n\n<!-- Generated from the rule lists by \"make generate\". -->\n\n" +
		"[Findings](findings.md) says how they are reported, hidden and turned off.\n\n"
	for _, cmd := range everyCommand(newRoot("purser")) {
		if rules := cmd.Annotations[command.RulesAnnotation]; rules != "" {
			want += "## " + cmd.CommandPath() + "\n\n" + rules
		}
	}
	want = strings.TrimSuffix(want, "\n")
	page := filepath.Join(testenv.Root(t), "docs", "rules.md")
	if *updateRules {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(page); err != nil || string(got) != want {
		t.Errorf(`docs/rules.md is out of date; run "make generate" (%v)`, err)
	}
}

var (
	commandLine = regexp.MustCompile(`(?m)^\s*(?:\$ )?purser ([a-z]+(?: [a-z]+)?)\b(.*)$`)
	longFlag    = regexp.MustCompile(`\s--([a-z][a-z-]*)`)
)

// checkCommandLines holds the commands in text, which may need a cluster to
// run, against the commands and flags that exist.
func checkCommandLines(t *testing.T, text string) {
	t.Helper()
	root := newRoot("purser")
	for _, line := range commandLine.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
		cmd, _, err := root.Find(strings.Fields(line[1]))
		if err != nil || cmd.HasSubCommands() {
			t.Errorf("no such command: %s", line[0])
			continue
		}
		ours, _, _ := strings.Cut(line[2], " | ")
		for _, name := range longFlag.FindAllStringSubmatch(ours, -1) {
			if cmd.Flag(name[1]) == nil && name[1] != "help" {
				t.Errorf("no flag --%s: %s", name[1], line[0])
			}
		}
	}
}

func TestEveryHelpHasAnExample(t *testing.T) {
	for _, cmd := range everyCommand(newRoot("purser")) {
		if cmd.Example == "" {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		checkCommandLines(t, cmd.Example)
	}
}

var (
	codeBlock = regexp.MustCompile("(?ms)^```(console|sh)\n(.*?)^```")
	localLink = regexp.MustCompile(`\]\(([^:)#]+)(?:#[^)]*)?\)`)
)

// TestManual runs each page's console blocks in order, beside a copy of
// examples/. The lines under a command must be in its output, in that order;
// "..." stands for any text.
func TestManual(t *testing.T) {
	root := testenv.Root(t)
	top, _ := filepath.Glob(filepath.Join(root, "*.md"))
	docs, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	for _, page := range append(top, docs...) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			text, err := os.ReadFile(page)
			if err = errors.Join(err, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(root, "examples")))); err != nil {
				t.Fatal(err)
			}
			for _, block := range codeBlock.FindAllStringSubmatch(string(text), -1) {
				checkCommandLines(t, block[2])
				if block[1] == "console" {
					runConsole(t, dir, block[2])
				}
			}
			for _, link := range localLink.FindAllStringSubmatch(string(text), -1) {
				if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
					t.Errorf("broken link: %v", err)
				}
			}
		})
	}
}

// The README's table gives each kind of reader a command that works in a clone.
func TestEachReadersFirstCommandWorks(t *testing.T) {
	root := testenv.Root(t)
	rows := regexp.MustCompile("(?m)^\\|.*\\| `(purser .*)` \\|").FindAllSubmatch(contentOf(t, root, "README.md"), -1)
	exits := []int{command.ExitNo, command.ExitOK, command.ExitNo, command.ExitOK}
	if len(rows) != len(exits) {
		t.Fatalf("found %d commands, want %d", len(rows), len(exits))
	}
	for i, row := range rows {
		cmd := exec.Command("sh", "-c", string(row[1]))
		cmd.Dir = root
		if out, err := cmd.Output(); cmd.ProcessState.ExitCode() != exits[i] || len(out) == 0 {
			t.Errorf("%s: got %v and %q, want exit code %d and a result", row[1], err, out, exits[i])
		}
	}
}

func runConsole(t *testing.T, dir, block string) {
	for _, step := range strings.Split("\n"+strings.ReplaceAll(block, "\\\n", " "), "\n$ ")[1:] {
		line, want, _ := strings.Cut(step, "\n")
		cmd := exec.Command("sh", "-c", line)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		// A page that shows a command's output may be showing a refusal.
		if code := cmd.ProcessState.ExitCode(); code != command.ExitOK && (code != command.ExitNo || strings.TrimSpace(want) == "") {
			t.Errorf("%s: %v\n%s", line, err, out)
			continue
		}
		rest := string(out)
		for part := range strings.SplitSeq(strings.ReplaceAll(want, "...", "\n"), "\n") {
			var found bool
			if _, rest, found = strings.Cut(rest, strings.TrimSpace(part)); !found {
				t.Errorf("%s: the output lacks %q:\n%s", line, part, out)
				break
			}
		}
	}
}
