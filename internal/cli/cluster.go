package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/purser/purser/internal/apply"
)

// The values of --dry-run.
const (
	dryRunNone   = "none"
	dryRunClient = "client"
	dryRunServer = "server"
)

// briefAttempts rides out about a second of transient errors.
const briefAttempts = 10

// clusterFlags are the flags of every command that talks to a cluster.
type clusterFlags struct {
	kubeconfig, context, as string
	asGroups                []string
	requestTimeout, timeout time.Duration
	dryRun                  string
}

// add adds the flags that say which cluster, and as whom.
func (f *clusterFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "kubeconfig `file` (default $KUBECONFIG, ~/.kube/config, then the pod's credentials)")
	flags.StringVar(&f.context, "context", "", "`name` of the kubeconfig context to use")
	flags.StringVar(&f.as, "as", "", "`user` to impersonate")
	flags.StringArrayVar(&f.asGroups, "as-group", nil, "`group` to impersonate, with --as; repeatable")
}

// addTimeout adds --timeout and --request-timeout, for a command that comes to an end.
func (f *clusterFlags) addTimeout(cmd *cobra.Command, timeout time.Duration) {
	cmd.Flags().DurationVar(&f.timeout, "timeout", timeout, "how long to keep trying; 0 means for ever")
	cmd.Flags().DurationVar(&f.requestTimeout, "request-timeout", apply.DefaultRequestTimeout, "how long to wait for one answer before asking again")
}

// addDryRun adds --dry-run.
func (f *clusterFlags) addDryRun(cmd *cobra.Command) {
	f.dryRun = dryRunNone
	addChoice(cmd, &f.dryRun, "dry-run", "", "write nothing: client needs no cluster, server asks it what would happen",
		dryRunNone, dryRunClient, dryRunServer)
}

// config finds the cluster as kubectl would, without contacting it.
func (f *clusterFlags) config() (*rest.Config, error) {
	if f.timeout < 0 || f.requestTimeout < 0 {
		return nil, usagef("--timeout and --request-timeout cannot be negative")
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = f.kubeconfig, nil
	overrides := &clientcmd.ConfigOverrides{CurrentContext: f.context}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, usagef("no cluster is configured: give --kubeconfig, set KUBECONFIG, or run in a pod")
	}
	if err != nil {
		return nil, notStarted(fmt.Errorf("read the kubeconfig: %w", err))
	}
	// As overrides, these would be lost on a pod's credentials.
	if f.as != "" {
		config.Impersonate = rest.ImpersonationConfig{UserName: f.as, Groups: f.asGroups}
	} else if len(f.asGroups) > 0 {
		return nil, usagef("--as-group needs --as")
	}
	config.UserAgent = "purser/" + version()
	config.Timeout = f.requestTimeout
	config.QPS = -1 // the server's priority and fairness does this better
	return config, nil
}

// deadline returns the command's context, ended by --timeout.
func (f *clusterFlags) deadline(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	if f.timeout == 0 {
		return context.WithCancel(cmd.Context())
	}
	return context.WithTimeout(cmd.Context(), f.timeout)
}

// engine returns an apply engine for the cluster, without contacting it.
func (f *clusterFlags) engine(options apply.Options) (*apply.Engine, error) {
	config, err := f.config()
	if err != nil {
		return nil, err
	}
	engine, err := apply.New(config, options)
	return engine, notStarted(err)
}

// clusterError gives an unreachable cluster its exit code, and returns any other error as it is.
func clusterError(err error) error {
	if _, ok := errors.AsType[*apply.UnreachableError](err); ok {
		return notStarted(err)
	}
	return err
}
