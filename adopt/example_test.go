package adopt_test

import (
	"context"
	"fmt"
	"log"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/purser/purser/adopt"
)

// boatMachines represents the CRDs that an installer has compiled in.
var boatMachines = &apiextensionsv1.CustomResourceDefinition{
	ObjectMeta: metav1.ObjectMeta{Name: "boatmachines.infrastructure.cluster.x-k8s.io"},
	Spec: apiextensionsv1.CustomResourceDefinitionSpec{
		Group: "infrastructure.cluster.x-k8s.io",
		Scope: apiextensionsv1.NamespaceScoped,
		Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: "boatmachines", Kind: "BoatMachine"},
		Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
			Name: "v1beta2", Served: true, Storage: true,
			Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}},
		}},
	},
}

func ExamplePlan() {
	bundle, err := adopt.NewBundle(boatMachines)
	if err != nil {
		log.Fatal(err)
	}
	// Given no config, Plan assumes an empty cluster.
	report, err := adopt.Plan(context.Background(), nil, bundle, adopt.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range report.CRDs {
		fmt.Println(step.Action, step.Name)
		for _, change := range step.Changes {
			fmt.Println(change.Description)
		}
	}
	// Output:
	// create boatmachines.infrastructure.cluster.x-k8s.io
	// add label cluster.x-k8s.io/v1beta1=v1beta2
}

func ExampleRun() {
	config, err := rest.InClusterConfig()
	if err != nil {
		log.Fatal(err)
	}
	bundle, err := adopt.NewBundle(boatMachines)
	if err != nil {
		log.Fatal(err)
	}
	report, err := adopt.Run(context.Background(), config, bundle, adopt.Options{Manager: "boats", BundleVersion: "1.4.0"})
	if report != nil {
		for _, finding := range report.Findings {
			fmt.Printf("%s: %s\n  %s\n", finding.Severity, finding.Message, finding.Remedy)
		}
	}
	if err != nil {
		log.Fatal("the CRDs are not adopted")
	}
}
