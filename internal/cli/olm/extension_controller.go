package olm

import (
	"errors"
	"log/slog"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/purser/purser/image"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/bundle/render"
	"github.com/purser/purser/internal/olm/extension"
)

type extensionController struct {
	controllerFlags
	cluster                 command.ClusterFlags
	images                  command.ImageFlags
	leaderElect             bool
	leaseNamespace          string
	metricsAddr, healthAddr string
}

func newExtensionControllerCommand() *cobra.Command {
	var c extensionController
	cmd := &cobra.Command{
		Use:   "controller",
		Short: "Reconcile ClusterCatalogs and ClusterExtensions",
		Long: `Pull and poll the image of each ClusterCatalog, and install, upgrade and
uninstall each ClusterExtension, until stopped. It runs in a pod or anywhere else.

It replaces OLMv1's operator-controller and catalogd, and refuses to run
alongside them. "purser extension manifests" prints the CRDs that it needs.`,
		Example: `  purser extension controller --feature-gates BundleReleaseSupport=true
  purser extension controller --certificate-provider cert-manager --leader-elect --health-addr :8081`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd) },
	}
	c.add(cmd)
	c.cluster.Add(cmd)
	c.images.Add(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&c.leaderElect, "leader-elect", false, "work only while holding a lease, so that several copies can run")
	flags.StringVar(&c.leaseNamespace, "leader-elect-namespace", "kube-system", "`namespace` of the lease")
	flags.StringVar(&c.metricsAddr, "metrics-addr", "", "serve /metrics on this `address`")
	flags.StringVar(&c.healthAddr, "health-addr", "", "serve /healthz and /readyz on this `address`")
	return cmd
}

func (c *extensionController) run(cmd *cobra.Command) error {
	opts := extension.Options{
		Gates:        c.gates.Gates,
		Certificates: render.CertificateProvider(c.certificates),
		MetricsAddr:  c.metricsAddr,
		HealthAddr:   c.healthAddr,
		Log:          logr.FromSlogHandler(slog.NewTextHandler(cmd.ErrOrStderr(), nil)),
	}
	if c.leaderElect {
		opts.LeaseNamespace = c.leaseNamespace
		if c.leaseNamespace == "" {
			return command.Usagef("--leader-elect needs a --leader-elect-namespace")
		}
	}
	var err error
	opts.Images, err = c.images.Options()
	if err != nil {
		return err
	}
	if _, err := image.NewClient(opts.Images); err != nil {
		return command.NotStarted(err)
	}
	config, err := c.cluster.Config()
	if err != nil {
		return err
	}
	log.SetLogger(opts.Log)
	klog.SetLogger(opts.Log)
	err = extension.Run(cmd.Context(), config, opts)
	if _, ok := errors.AsType[*extension.NotReadyError](err); ok {
		return command.NotStarted(err)
	}
	return command.ClusterError(err)
}
