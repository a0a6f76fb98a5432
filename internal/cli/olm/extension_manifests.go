package olm

import (
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/olm/extension"
)

func newExtensionManifestsCommand() *cobra.Command {
	var (
		controller controllerFlags
		manifests  extension.Manifests
		crdsOnly   bool
	)
	cmd := &cobra.Command{
		Use:   "manifests",
		Short: "Print the controller's CRDs, RBAC and Deployment",
		Long: `Print what runs "purser extension controller" on a cluster: the ClusterCatalog
and ClusterExtension CRDs, a namespace, a ServiceAccount with its role, and a Deployment.

The role can grant any permission, because a bundle may ask for any.`,
		Example: `  purser extension manifests --crds-only
  purser extension manifests --image registry.example/purser:v1 --feature-gates BundleReleaseSupport=true`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if crdsOnly {
				return extension.WriteCRDs(cmd.OutOrStdout())
			}
			if len(validation.IsDNS1123Label(manifests.Namespace)) > 0 {
				return command.Usagef("%q is not a valid namespace name", manifests.Namespace)
			}
			if !cmd.Flags().Changed("image") {
				command.Notef(cmd, "the Deployment runs %s; build the Containerfile, push it, and name it with --image", manifests.Image)
			}
			manifests.Args = controller.args()
			return manifests.Write(cmd.OutOrStdout())
		},
	}
	controller.add(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&crdsOnly, "crds-only", false, "print only the two CRDs")
	flags.StringVar(&manifests.Image, "image", "localhost/purser:latest", "`image` that holds purser")
	flags.StringVarP(&manifests.Namespace, "namespace", "n", "purser-system", "`namespace` to run the controller in")
	flags.StringVar(&manifests.PullSecret, "pull-secret", "", "`name` of a Secret in that namespace with credentials for all images")
	return cmd
}
