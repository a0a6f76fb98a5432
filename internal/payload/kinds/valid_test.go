package kinds_test

import (
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/payload/workload"
	"github.com/purser/purser/internal/testenv"
)

// edit replaces old with new in a valid manifest. The field ends the path of the one refusal, or is empty if there is none.
type edit struct{ field, old, new string }

var validManifests = map[string][]edit{
	`{apiVersion: v1, kind: ConfigMap, metadata: {name: a.b, namespace: default, labels: {k: v}, annotations: {Note: any text}}, data: {key: v}}`: {
		{"name", "a.b", "a_b"}, {"namespace", ", namespace: default", ""}, {"namespace", "default", "De.fault"},
		{"labels.k", "k: v}", "k: two words}"}, {"a/b/c", "{k:", "{a/b/c:"}, {"two words", "Note", "two words"}, {"", "k: v}", `k: ""}`},
		{"data.a/b", "key", "a/b"}, {"finalizers.0", "labels", "finalizers: [a b], labels"},
		{"ownerReferences.0", "labels", "ownerReferences: [{apiVersion: v1, kind: Pod, name: p}], labels"},
		{"resourceVersion", "labels", `resourceVersion: "7", labels`}, {"", "labels", "managedFields: [{manager: m, operation: Update}], labels"},
		{"data", "key: v", "key: " + strings.Repeat("x", 1<<20+1)}, {"annotations", "any text", strings.Repeat("x", 1<<18)},
	},
	`{apiVersion: v1, kind: Namespace, metadata: {name: ns, labels: {pod-security.kubernetes.io/enforce: baseline}}}`: {
		{"enforce", "baseline", "Baseline"}, {"enforce", "baseline", `""`},
		{"warn-version", "enforce: baseline", `warn-version: "1.30"`}, {"", "enforce: baseline", "warn-version: v1.30"},
	},
	`{apiVersion: v1, kind: Service, metadata: {name: s, namespace: default}, spec: {ports: [{name: a, port: 1}, {name: b, port: 2}]}}`: {
		{"name", "name: s", "name: s.t"}, {"1.name", "name: b, ", ""}, {"1.name", "name: b", "name: a"}, {"1.port", "port: 2", "port: 1"},
		{"", "port: 2", "port: 1, protocol: UDP"}, {"protocol", "port: 2", "port: 2, protocol: tcp"}, {"port", "port: 2", "port: 70000"},
		{"targetPort", "port: 2", "port: 2, targetPort: much-too-long-a-name"}, {"targetPort", "port: 2", `port: 2, targetPort: "80"`},
		{"type", "ports:", "type: ClusterIp, ports:"},
		{"ports", "[{name: a, port: 1}, {name: b, port: 2}]", "[]"}, {"", "[{name: a, port: 1}, {name: b, port: 2}]", "[], clusterIP: None"},
	},
	`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "a:B", namespace: default},
	  rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}`: {
		{"name", "a:B", "a/b"}, {"verbs", "[get]", "[]"}, {"apiGroups", `[""]`, "[]"}, {"resources", "[pods]", "[]"},
		{"nonResourceURLs", `apiGroups: [""], resources: [pods]`, "nonResourceURLs: [/metrics]"},
	},
	`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: b},
	  roleRef: {kind: ClusterRole, name: r}, subjects: [{kind: ServiceAccount, name: s, namespace: ns}]}`: {
		{"roleRef.kind", "kind: ClusterRole,", "kind: Role,"}, {"roleRef.apiGroup", "name: r", "name: r, apiGroup: rbac"},
		{"namespace", ", namespace: ns", ""}, {"kind", "ServiceAccount", "SystemGroup"}, {"", "ServiceAccount", "Group"},
		{"0.apiGroup", "name: s", "name: s, apiGroup: rbac.authorization.k8s.io"}, {"0.name", "name: s", `name: "system:s"`},
	},
	`{apiVersion: apps/v1, kind: Deployment, metadata: {name: d, namespace: default}, spec: {selector: {matchLabels: {a: b}},
	  template: {metadata: {labels: {a: b, c: d}}, spec: {volumes: [{name: v, emptyDir: {}}], tolerations: [{operator: Exists}],
	    containers: [{name: c, image: i, volumeMounts: [{name: v, mountPath: /v}], ports: [{name: p, containerPort: 1}],
	      env: [{name: E, value: e}], resources: {requests: {cpu: 1}}}]}}}}`: {
		{"selector", "{a: b}", "{a: x}"}, {"selector", "selector: {matchLabels: {a: b}},", ""}, {"labels.c", "c: d", "c: -d"},
		{"", "matchLabels: {a: b}", "matchExpressions: [{key: c, operator: Exists}]"},
		{"restartPolicy", "volumes:", "restartPolicy: Never, volumes:"}, {"volumeMounts.0.name", "v, mountPath", "w, mountPath"},
		{"mountPath", "/v}", "/v}, {name: v, mountPath: /v}"}, {"volumes.1.name", "{}}]", "{}}, {name: v, emptyDir: {}}]"},
		{"image", "image: i, ", ""}, {"containers.0.name", "name: c", "name: C"},
		{"containers.0.name", "volumes:", "initContainers: [{name: c, image: i}], volumes:"},
		{"ports.0.name", "name: p", "name: much-too-long-a-name"}, {"cpu", "requests:", "limits: {cpu: 500m}, requests:"},
		{"env.0", "value: e", "value: e, valueFrom: {fieldRef: {fieldPath: metadata.name}}"},
		{"value", "Exists", "Exists, key: k, value: v"}, {"operator", "operator: Exists", "effect: NoSchedule"},
		{"effect", "Exists", "Exists, tolerationSeconds: 5"}, {"effect", "Exists", "Exists, effect: noSchedule"},
		{"rollingUpdate", "selector:", "strategy: {type: Recreate, rollingUpdate: {maxSurge: 1}}, selector:"},
		{"", "selector:", "strategy: {type: Recreate, rollingUpdate: null}, selector:"}, {"type", "selector:", "strategy: {type: Rolling}, selector:"},
		{"dnsPolicy", "volumes:", "dnsPolicy: Host, volumes:"}, {"imagePullPolicy", "image: i", "image: i, imagePullPolicy: always"},
		{"terminationMessagePolicy", "image: i", "image: i, terminationMessagePolicy: FallbackToLogs"},
		{"allowPrivilegeEscalation", "image: i", "image: i, securityContext: {privileged: true, allowPrivilegeEscalation: false}"},
		{"livenessProbe", "image: i", "image: i, livenessProbe: {periodSeconds: 5}"},
		{"scheme", "image: i", "image: i, readinessProbe: {httpGet: {port: p, scheme: https}}"},
		{"port", "image: i", `image: i, readinessProbe: {httpGet: {port: "80"}}`}, {"port", "image: i", "image: i, readinessProbe: {tcpSocket: {}}"},
		{"operator", "operator: Exists", "key: k, operator: exists"}, {"mountPath", ", mountPath: /v", ""},
		{"mem", "cpu: 1", "mem: 1"}, {"", "cpu: 1", "ephemeral-storage: 1"},
		{"type", "volumes:", "securityContext: {seccompProfile: {type: runtime/default}}, volumes:"},
		{"type", "image: i", "image: i, securityContext: {seccompProfile: {}}"},
		{"secretName", "emptyDir: {}", "secret: {}"}, {"configMap.name", "emptyDir: {}", "configMap: {}"}, {"", ", emptyDir: {}", ""},
		{"defaultMode", "emptyDir: {}", "configMap: {name: c, defaultMode: 644}"}, {"", "emptyDir: {}", "secret: {secretName: s, defaultMode: 420}"},
		{"path", "emptyDir: {}", "configMap: {name: c, items: [{key: k}]}"}, {"type", "emptyDir: {}", "hostPath: {path: /, type: Dir}"},
		{"volumes.0", "emptyDir: {}", "emptyDir: {}, secret: {secretName: s}"},
		{"valueFrom", "value: e", "valueFrom: {}"}, {"key", "value: e", "valueFrom: {secretKeyRef: {name: s}}"},
		{"fieldPath", "value: e", "valueFrom: {fieldRef: {fieldPath: metadata.nodeName}}"},
		{"", "value: e", `valueFrom: {fieldRef: {fieldPath: "metadata.labels['a']"}}`}, {"", "value: e", "valueFrom: {fieldRef: {fieldPath: spec.host}}"},
	},
	`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: p, namespace: default}, spec: {podSelector: {}, policyTypes: [Egress],
	  ingress: [{from: [{namespaceSelector: {}}]}], egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8}}], ports: [{port: 53, protocol: UDP}]}]}}`: {
		{"policyTypes.0", "[Egress]", "[egress]"}, {"protocol", "UDP", "udp"}, {"port", "53", `"53"`}, {"", "53", "dns"}, {"", "port: 53, ", ""},
		{"cidr", "/8", ""}, {"from.0", "namespaceSelector: {}", ""}, {"to.0", "ipBlock:", "podSelector: {}, ipBlock:"},
		{"podSelector", "podSelector: {}", "podSelector: {matchExpressions: [{key: k, operator: In}]}"},
		{"namespaceSelector", "namespaceSelector: {}", "namespaceSelector: {matchLabels: {k: a b}}"},
	},
	`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: p, namespace: default}, spec: {minAvailable: 1}}`: {
		{"maxUnavailable", "minAvailable:", "maxUnavailable: 1, minAvailable:"},
	},
	`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: w}, webhooks: [{name: a.b.c,
	  sideEffects: None, admissionReviewVersions: [v1], failurePolicy: Fail, clientConfig: {service: {name: s, namespace: ns}}}]}`: {
		{"0.name", "a.b.c", "a.b"}, {"sideEffects", "sideEffects: None,", ""}, {"sideEffects", "None", "Unknown"},
		{"admissionReviewVersions", "[v1]", "[]"}, {"failurePolicy", "Fail", "fail"}, {"namespace", ", namespace: ns", ""},
		{"clientConfig", "service: {name: s, namespace: ns}", ""},
	},
	`{apiVersion: batch/v1, kind: CronJob, metadata: {name: j, namespace: default}, spec: {schedule: "@daily", jobTemplate: {spec: {` + jobPod + `}}}}`: {
		{"restartPolicy", "restartPolicy: Never, ", ""}, {"name", "name: j", "name: " + strings.Repeat("j", 53)},
	},
	`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: pots.valid.example},
	  spec: {group: valid.example, scope: Cluster, names: {kind: Pot, plural: pots}, versions: [{name: v1, served: true, storage: true,
	    schema: {openAPIV3Schema: {type: object, properties: {size: {type: string}, list: {type: array,
	      items: {type: object, required: [k], properties: {k: {type: integer}, o: {type: integer}}}}}}}}]}}`: {
		{"metadata.name", "name: pots.", "name: pot."}, {"scope", "scope: Cluster, ", ""}, {"kind", "kind: Pot", "kind: P.t"},
		{"versions", "storage: true", "storage: false"}, {"0.name", "name: v1", "name: V1"},
		{"api-approved.kubernetes.io", "valid.example", "valid.k8s.io"}, {"", "valid.example", "valid.x-k8s.io"},
		{"preserveUnknownFields", "scope:", "preserveUnknownFields: true, scope:"}, {"webhook", "scope:", "conversion: {strategy: Webhook}, scope:"},
		{"additionalPrinterColumns.0", "served:", "additionalPrinterColumns: [{name: A, type: text, jsonPath: .a}], served:"},
		{"size.type", "type: string", "description: none"}, {"", "type: string", "x-kubernetes-int-or-string: true"},
		{"size.type", "string", "text"}, {"size.items", "string", "array"}, {"pattern", "string", `string, pattern: "(?!a)"`},
		{"properties.size", "type: string", "$ref: other"}, {"anyOf.0.type", "string", "string, anyOf: [{type: string}]"},
		{"default", "string", "string, default: 1"}, {"default", "string", "string, enum: [a], default: b"}, {"", "string", "string, default: b"},
		{"default", "array,", "array, default: [{}],"}, {"default", "array,", "array, default: [{k: 1, u: 1}],"}, {"", "array,", "array, default: [{k: 1}],"},
		{"uniqueItems", "array,", "array, uniqueItems: true,"}, {"additionalProperties", "required:", "additionalProperties: false, required:"},
		{"list-type", "array,", "array, x-kubernetes-list-type: map,"}, {"list-type", "array,", "array, x-kubernetes-list-type: set,"},
		{"map-keys", "array,", "array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [o],"},
		{"", "array,", "array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k],"},
	},
}

func TestRefusalsAgreeWithServer(t *testing.T) {
	server := testenv.CommonCluster(t).Client
	for valid, edits := range validManifests {
		for _, e := range append(slices.Clip(edits), edit{}) {
			if !strings.Contains(valid, e.old) {
				t.Fatalf("%s lacks %q", valid, e.old)
			}
			m := parse(t, "# edited\n---\n"+strings.ReplaceAll(strings.ReplaceAll(valid, "\t", " "), e.old, e.new))
			found := kinds.Definitions{}.Inspect(m, workload.PodOf(m.Manifest), cvo.Version{}).Refusals
			err := server.Create(t.Context(), testenv.Object(t, string(m.JSON())), client.DryRunAll)
			// A dry run does not reach the storage, which is what refuses a resourceVersion.
			if (err != nil) != (e.field != "") && e.field != "resourceVersion" {
				t.Errorf("%s with %.80q: the server says %.300v", m.ID.Kind, e.new, err)
			}
			if e.field == "" && len(found) > 0 || e.field != "" && (len(found) != 1 || !strings.HasSuffix(strings.Join(found[0].Path, "."), e.field)) {
				t.Errorf("%s with %.80q: refusals are %.300v, want one for %q", m.ID.Kind, e.new, found, e.field)
			}
		}
	}
}
