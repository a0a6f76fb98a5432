package olm

import (
	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/bundle/render"
)

// NewExtensionCommand returns "purser extension".
func NewExtensionCommand() *cobra.Command {
	return command.NewGroup("extension", "Install and upgrade operators on a cluster, with releases and pins",
		"  purser extension manifests --crds-only | kubectl apply --server-side -f -\n"+
			"  purser extension controller --feature-gates BundleReleaseSupport=true",
		newExtensionControllerCommand(),
		newExtensionManifestsCommand(),
	)
}

// controllerFlags are those that "extension manifests" passes on to "extension controller".
type controllerFlags struct {
	gates        olmGates
	certificates string
}

func (f *controllerFlags) add(cmd *cobra.Command) {
	f.gates.add(cmd)
	f.certificates = string(render.OpenShift)
	command.AddChoice(cmd, &f.certificates, "certificate-provider", "", "what issues the certificates of webhooks",
		string(render.OpenShift), string(render.CertManager))
}

func (f *controllerFlags) args() []string {
	args := []string{"--certificate-provider=" + f.certificates}
	if gates := f.gates.String(); gates != "" {
		args = append(args, "--feature-gates="+gates)
	}
	return args
}
