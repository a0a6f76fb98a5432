package command

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/text/suggest"
)

// choice is a flag that takes one of a fixed set of words.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return suggest.Unknown("value", value, c.allowed)
	}
	*c.value = value
	return nil
}

// AddChoice adds a flag that takes one of allowed. Its default is what value holds.
func AddChoice(cmd *cobra.Command, value *string, name, shorthand, usage string, allowed ...string) {
	cmd.Flags().VarP(choice{value, allowed}, name, shorthand, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
}

// AddOutput adds -o, whose default is the first of formats.
func AddOutput(cmd *cobra.Command, value *string, formats ...string) {
	*value = formats[0]
	AddChoice(cmd, value, "output", "o", "output format", formats...)
}
