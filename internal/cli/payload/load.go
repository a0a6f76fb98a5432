package payload

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/payload"
)

// payloadFlags are the flags of every command that selects from a payload.
type payloadFlags struct {
	source command.SourceFlags
	target targetFlags
}

func (f *payloadFlags) add(cmd *cobra.Command) {
	f.target.add(cmd)
	f.addSource(cmd)
}

func (f *payloadFlags) addSource(cmd *cobra.Command) {
	f.source.Add(cmd)
	cmd.Flags().StringVar(&f.source.ReleaseVersion, "release-version", "",
		"use the rules of this `VERSION` of the CVO, such as 4.21 (default: the payload's own, or else the newest)")
}

// loadedPayload is a payload and where it came from.
type loadedPayload struct {
	*payload.Payload
	source *command.Source
}

// path leads from the working directory to the file of a position.
func (p *loadedPayload) path(file string) string {
	if p.InOverlay(file) {
		return file
	}
	return p.source.Path(file)
}

// loadPayload opens and loads the source that arg names.
func loadPayload(cmd *cobra.Command, flags *command.SourceFlags, arg string, opts payload.Options) (*loadedPayload, error) {
	src, err := flags.OpenPayload(cmd.Context(), arg)
	if err != nil {
		return nil, err
	}
	defer command.CollectSteadily()()
	opts.ReleaseVersion = flags.ReleaseVersion
	p, err := payload.Load(src.FS, opts)
	if _, inContent := errors.AsType[*diag.PosError](err); inContent {
		return nil, fmt.Errorf("%s: %w", arg, err)
	}
	if err != nil {
		return nil, command.NotStarted(fmt.Errorf("%s: %w", arg, err))
	}
	if p.PredatesProfiles {
		command.Notef(cmd, "note: %s predates profiles (no manifest names one), so the rules on having annotations and on profiles are skipped", arg)
	}
	switch version := cvo.Of(p.ReleaseVersion); {
	case version.Before(cvo.Oldest):
		command.Notef(cmd, "note: %s is of version %s, and gets the rules of %s, the oldest that purser knows", arg, version, cvo.Oldest)
	case !version.Known() && p.Version != "":
		command.Notef(cmd, "note: %s is not an OpenShift version, so %s gets the newest rules; name others with --release-version", p.Version, arg)
	}
	return &loadedPayload{p, src}, nil
}

// selectFor refuses a payload that the CVO would not load, and notes lesser problems.
func (p *loadedPayload) selectFor(cmd *cobra.Command, target payload.Target) (*payload.Selection, error) {
	selection, err := p.Select(target)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be loaded:\n%w", cmp.Or(p.source.Dir, p.source.Reference), err)
	}
	p.noteSelection(cmd, selection)
	return selection, nil
}

// selection loads the payload that arg names and selects for the target.
func (f *payloadFlags) selection(cmd *cobra.Command, arg string, opts payload.Options) (*loadedPayload, *payload.Selection, error) {
	p, err := loadPayload(cmd, &f.source, arg, opts)
	if err != nil {
		return nil, nil, err
	}
	target, err := f.target.target(cmd, p)
	if err != nil {
		return nil, nil, err
	}
	selection, err := p.selectFor(cmd, target)
	if err != nil {
		return nil, nil, err
	}
	return p, selection, nil
}

// noteSelection says on stderr what may make a selection other than the user expects.
func (p *loadedPayload) noteSelection(cmd *cobra.Command, selection *payload.Selection) {
	target := selection.Cluster.Target
	for _, warning := range selection.Warnings {
		command.Notef(cmd, "%s: warning: %s", warning.Pos, warning.Message)
	}
	if cmd.Flags().Changed("profile") && target.Profile == payload.HostedProfile && !target.ExternalControlPlane && cmd.Name() != "bootstrap" {
		command.Notef(cmd, "note: HyperShift also removes files from a payload and adds deletion markers; --hosted selects what it really applies")
	}
	if c := selection.Cluster; cvo.Of(p.ReleaseVersion).ReadsGates() && c.GatesFrom == nil && target.ReportedGates == nil && len(target.FeatureGates) == 0 && p.Names().Gates != nil {
		command.Notef(cmd, "note: the payload lists no gates for %s under %s, so all are off; switch them with --feature-gate", c.Target.Profile, c.Target.FeatureSet)
	}
}
