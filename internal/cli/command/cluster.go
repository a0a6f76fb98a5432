package command

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // the auth providers that a kubeconfig may name, such as oidc
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/purser/purser/internal/apply"
)

// The values of --dry-run.
const (
	DryRunNone   = "none"
	DryRunClient = "client"
	DryRunServer = "server"
)

// BriefAttempts rides out about a second of transient errors.
const BriefAttempts = 10

// ClusterFlags are the flags of every command that talks to a cluster.
type ClusterFlags struct {
	Kubeconfig, Context, as string
	asGroups                []string
	requestTimeout, Timeout time.Duration
	DryRun                  string
}

// Add adds the flags that say which cluster, and as whom.
func (f *ClusterFlags) Add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Kubeconfig, "kubeconfig", "", "kubeconfig `file` (default $KUBECONFIG, ~/.kube/config, then the pod's credentials)")
	flags.StringVar(&f.Context, "context", "", "`name` of the kubeconfig context to use")
	flags.StringVar(&f.as, "as", "", "`user` to impersonate")
	flags.StringArrayVar(&f.asGroups, "as-group", nil, "`group` to impersonate, with --as; repeatable")
}

// AddTimeout adds --timeout and --request-timeout, for a command that comes to an end.
func (f *ClusterFlags) AddTimeout(cmd *cobra.Command, timeout time.Duration) {
	cmd.Flags().DurationVar(&f.Timeout, "timeout", timeout, "how long to keep trying; 0 means forever")
	cmd.Flags().DurationVar(&f.requestTimeout, "request-timeout", apply.DefaultRequestTimeout, "how long to wait for one answer before asking again")
}

// AddDryRun adds --dry-run.
func (f *ClusterFlags) AddDryRun(cmd *cobra.Command) {
	f.DryRun = DryRunNone
	AddChoice(cmd, &f.DryRun, "dry-run", "", "write nothing: client needs no cluster, server asks it what would happen",
		DryRunNone, DryRunClient, DryRunServer)
	// A default for the bare flag would make "--dry-run server" two arguments, so the bare flag gets advice instead.
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		var about interface{ GetFlag() *pflag.Flag }
		if errors.As(err, &about) && about.GetFlag() == cmd.Flag("dry-run") {
			return errors.New("--dry-run needs one of its values: write --dry-run=server to ask the cluster what would happen, " +
				"or --dry-run=client to do without one")
		}
		return err
	})
}

// Config finds the cluster as kubectl would, without contacting it.
func (f *ClusterFlags) Config() (*rest.Config, error) {
	if f.Timeout < 0 || f.requestTimeout < 0 {
		return nil, Usagef("--timeout and --request-timeout cannot be negative")
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = f.Kubeconfig, nil
	overrides := &clientcmd.ConfigOverrides{CurrentContext: f.Context}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, Usagef("no cluster is configured: give --kubeconfig, set KUBECONFIG, or run in a pod")
	}
	if err != nil {
		return nil, NotStarted(fmt.Errorf("read the kubeconfig: %w", err))
	}
	// As overrides, these would be lost on a pod's credentials.
	if f.as != "" {
		config.Impersonate = rest.ImpersonationConfig{UserName: f.as, Groups: f.asGroups}
	} else if len(f.asGroups) > 0 {
		return nil, Usagef("--as-group needs --as")
	}
	config.UserAgent = "purser/" + Version()
	config.Timeout = f.requestTimeout
	config.QPS = -1 // the server's priority and fairness does this better
	return config, nil
}

// Deadline returns the command's context, ended by --timeout.
func (f *ClusterFlags) Deadline(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	if f.Timeout == 0 {
		return context.WithCancel(cmd.Context())
	}
	return context.WithTimeout(cmd.Context(), f.Timeout)
}

// Engine returns an apply engine for the cluster, without contacting it.
func (f *ClusterFlags) Engine(options apply.Options) (*apply.Engine, error) {
	config, err := f.Config()
	if err != nil {
		return nil, err
	}
	engine, err := apply.New(config, options)
	return engine, NotStarted(err)
}

// ClusterError gives an unreachable cluster its exit code, and returns any other error as it is.
func ClusterError(err error) error {
	if _, ok := errors.AsType[*apply.UnreachableError](err); ok {
		return NotStarted(err)
	}
	return err
}
