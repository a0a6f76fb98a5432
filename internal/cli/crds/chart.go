package crds

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/distribution/reference"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purser/purser/adopt"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/crds/chart"
	"github.com/purser/purser/internal/safefile"
	"github.com/purser/purser/internal/text/phrase"
)

// chartFlags are the flags of crds chart.
type chartFlags struct {
	adoptFlags
	dir, name, version, image string
	timeout                   time.Duration
}

func newCRDsChartCommand() *cobra.Command {
	var f chartFlags
	cmd := &cobra.Command{
		Use:   "chart PATH... --to DIR",
		Short: "Write a Helm chart that adopts CRDs",
		Long: `Write a Helm chart whose pre-install and pre-upgrade hook runs 'crds adopt', with
only the permissions that these CRDs need. Uninstalling it deletes no CRD. The flags of
'crds adopt' become the defaults in values.yaml. No cluster is needed.

` + crdPathsHelp,
		Example: `  purser crds chart ./crds --to ./chart --image registry.example.com/purser:v1
  helm upgrade --install capi-crds ./chart --namespace hypershift`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	f.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.dir, "to", "", "`directory` to write: absent, empty, or a chart that purser wrote")
	flags.StringVar(&f.name, "name", "capi-crds", "`name` of the chart")
	flags.StringVar(&f.version, "chart-version", "", "`version` of the chart (default: the bundle version, or 0.1.0)")
	flags.StringVar(&f.image, "image", "localhost/purser:latest", "`image` for the Job, with purser on its PATH")
	// Helm gives up after five minutes, and the Job has to report before that.
	flags.DurationVar(&f.timeout, "timeout", 4*time.Minute,
		"how long the Job waits for CCAPIO's acknowledgement; 0 means no limit")
	cobra.CheckErr(cmd.MarkFlagRequired("to"))
	return cmd
}

func (f *chartFlags) run(cmd *cobra.Command, paths []string) error {
	bundle, options, err := f.load(cmd.InOrStdin(), cmd.ErrOrStderr(), paths, f.timeout)
	if err != nil {
		return err
	}
	version, err := semver.NewVersion(cmp.Or(f.version, options.BundleVersion, "0.1.0"))
	if err != nil {
		return command.Usagef("--chart-version %q is not a valid semantic version, such as 1.0.0", f.version)
	}
	if len(validation.IsDNS1123Label(f.name)) > 0 {
		return command.Usagef("--name %q must be lower-case letters, digits and dashes", f.name)
	}
	if _, err := reference.Parse(f.image); err != nil {
		return command.Usagef("--image %q: %w", f.image, err)
	}
	objects := bundle.Objects()
	files, err := chart.Chart{Name: f.name, Version: version.String(), Objects: objects, Values: f.values(options)}.Files()
	if err != nil {
		return err
	}
	if err := chart.Write(f.dir, files); errors.Is(err, safefile.ErrNotEmpty) {
		return command.NotStarted(err)
	} else if err != nil {
		return err
	}
	command.Notef(cmd, "wrote a chart with %s to %s", phrase.Count(len(objects), "object"), f.dir)
	if !cmd.Flags().Changed("image") {
		command.Notef(cmd, "no --image was given: install it with --set image=IMAGE")
	}
	return nil
}

func (f *chartFlags) values(o adopt.Options) chart.Values {
	labels := map[string]string{}
	for name, versions := range o.ContractLabels {
		labels[name] = strings.Join(versions, "_")
	}
	return chart.Values{
		Image: f.image, Manager: o.Manager, BundleVersion: o.BundleVersion, Force: o.Force, Strict: o.Strict,
		CCAPIO: string(o.CCAPIO), AlsoUnmanage: o.AlsoUnmanage, AdoptIPAM: o.AdoptIPAM,
		KeepCompatible: o.KeepCompatible, DropConversion: o.DropConversion,
		Timeout: f.timeout.String(), Settle: f.options.Settle.String(),
		ConversionService:        o.ConversionService,
		WebhookNamespaceSelector: o.WebhookNamespaceSelector, WebhookObjectSelector: o.WebhookObjectSelector,
		Contract: o.Contract, ContractLabels: labels,
	}
}
