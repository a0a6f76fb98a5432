// Package crds has the commands of "purser crds".
package crds

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/purser/purser/adopt"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/manifest"
)

// NewCommand returns the group of commands.
func NewCommand() *cobra.Command {
	return command.NewGroup("crds", "Adopt Cluster API CRDs from the Cluster CAPI Operator",
		"  purser crds plan ./crds\n  purser crds adopt ./crds --manager hypershift --bundle-version 4.22.0",
		newCRDsPlanCommand(),
		newCRDsAdoptCommand(),
		newCRDsStatusCommand(),
		newCRDsMigrateCommand(),
		newCRDsChartCommand(),
	)
}

const crdPathsHelp = `Each PATH is a file, a directory that is searched for .yaml, .yml and .json files,
or - for stdin. Together they hold CRDs and admission webhook configurations, and
other objects only with --only-crds.`

// hints are the flags and commands that the library's advice refers to.
var hints = map[string]string{
	"AdoptIPAM":         "--adopt-ipam",
	"AlsoUnmanage":      "--also-unmanage",
	"BundleVersion":     "--bundle-version",
	"CCAPIO":            "--ccapio",
	"ContractLabels":    "--contract and --contract-label",
	"ConversionService": "--conversion-service",
	"DropConversion":    "--drop-conversion",
	"KeepCompatible":    "--keep-compatible",
	"Force":             "--force",
	"Manager":           "--manager",
	"Timeout":           "--timeout",
	"Plan":              "purser crds plan --verbose",
	"Inspect":           "purser crds status",
}

// adoptFlags are the flags that shape an adoption.
type adoptFlags struct {
	options        adopt.Options
	contractLabels []string
	onlyCRDs       bool
}

func (f *adoptFlags) add(cmd *cobra.Command) {
	o, flags := &f.options, cmd.Flags()
	flags.StringVar(&o.Manager, "manager", apply.FieldManager, "`name` of the adopter, recorded on each CRD")
	flags.StringVar(&o.BundleVersion, "bundle-version", "",
		"semantic `version` of the input, recorded to refuse a later downgrade")
	flags.BoolVar(&o.Force, "force", false, "allow a downgrade, and taking over another adopter's CRDs")
	flags.BoolVar(&o.Strict, "strict", false, "stop at a warning too")
	o.CCAPIO = adopt.Auto
	command.AddChoice(cmd, (*string)(&o.CCAPIO), "ccapio", "", "whether the Cluster CAPI Operator (CCAPIO) is present",
		string(adopt.Auto), string(adopt.On), string(adopt.Off))
	flags.StringSliceVar(&o.AlsoUnmanage, "also-unmanage", nil,
		"add this `CRD` to the unmanaged list, permanently, although CCAPIO has not labelled it; repeatable")
	flags.BoolVar(&o.AdoptIPAM, "adopt-ipam", false, "take over the IPAM CRDs even if someone else installed them")
	flags.BoolVar(&o.KeepCompatible, "keep-compatible", false,
		"leave CCAPIO's CRDs to it, with no signal; refuse if one lacks a version or field of the input")
	flags.BoolVar(&f.onlyCRDs, "only-crds", false, "take the CRDs and webhook configurations from the input, and ignore the rest")
	flags.BoolVar(&o.DropConversion, "drop-conversion", false, "remove a live conversion webhook where the input has none")
	flags.DurationVar(&o.Settle, "settle", 3*time.Second, "how long CCAPIO gets to revert a CRD before it is read back")
	flags.StringVar(&o.ConversionService, "conversion-service", "",
		"point the CRDs that have several versions at this Service (`NS/NAME`)")
	flags.StringVar(&o.WebhookNamespaceSelector, "webhook-namespace-selector", "",
		"narrow the webhooks of adopted resources to namespaces that match this `selector`")
	flags.StringVar(&o.WebhookObjectSelector, "webhook-object-selector", "",
		"narrow the webhooks of adopted resources to objects that match this `selector`")
	flags.StringVar(&o.Contract, "contract", "v1beta1", "contract `version` in the label of a provider's CRD that has none")
	flags.StringArrayVar(&f.contractLabels, "contract-label", nil,
		"set that label for one CRD (`CRD=VERSIONS`, joined by _); repeatable")
}

// load reads the paths, and returns them with the options for them.
func (f *adoptFlags) load(
	stdin io.Reader, stderr io.Writer, paths []string, timeout time.Duration,
) (*adopt.Bundle, adopt.Options, error) {
	options := f.options
	options.Hints = hints
	// To the library, zero means its default.
	options.Timeout, options.Settle = cmp.Or(timeout, math.MaxInt64), cmp.Or(options.Settle, time.Nanosecond)
	options.ContractLabels = map[string][]string{}
	for _, label := range f.contractLabels {
		name, versions, ok := strings.Cut(label, "=")
		if !ok {
			return nil, options, command.Usagef("--contract-label %q is not CRD=VERSIONS", label)
		}
		options.ContractLabels[name] = strings.FieldsFunc(versions, func(r rune) bool { return r == '_' || r == ',' })
	}
	manifests, err := readPaths(stdin, stderr, paths)
	if err != nil {
		return nil, options, command.InputError(err)
	}
	accepted := slices.DeleteFunc(slices.Clone(manifests), func(m *manifest.Manifest) bool { return !adopt.Accepts(m) })
	others := len(manifests) - len(accepted)
	if f.onlyCRDs && others > 0 {
		fmt.Fprintf(stderr, "--only-crds: ignoring %s\n", phrase.Count(others, "other object"))
		manifests = accepted
	}
	bundle, err := adopt.NewBundleFromManifests(manifests...)
	if !f.onlyCRDs && others > 0 {
		err = errors.Join(err, errors.New("to take only the CRDs and webhook configurations from the input, give --only-crds"))
	}
	if err != nil {
		return nil, options, err
	}
	return bundle, options, command.NotStarted(options.Validate(bundle))
}
