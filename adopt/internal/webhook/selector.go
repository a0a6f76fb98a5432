package webhook

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// ParseSelector reads a selector as kubectl's -l does. The library's own
// ParseToLabelSelector refuses != and forgets all but one = for a key.
func ParseSelector(text string) (metav1.LabelSelector, error) {
	var selector metav1.LabelSelector
	requirements, err := labels.ParseToRequirements(text)
	if err != nil {
		return selector, err
	}
	for _, r := range requirements {
		var next metav1.LabelSelector
		values := r.Values().List()
		switch r.Operator() {
		case selection.Equals, selection.DoubleEquals:
			next.MatchLabels = map[string]string{r.Key(): values[0]}
		case selection.In:
			next = term(r.Key(), metav1.LabelSelectorOpIn, values...)
		case selection.NotIn, selection.NotEquals:
			next = term(r.Key(), metav1.LabelSelectorOpNotIn, values...)
		case selection.Exists:
			next = term(r.Key(), metav1.LabelSelectorOpExists)
		case selection.DoesNotExist:
			next = term(r.Key(), metav1.LabelSelectorOpDoesNotExist)
		default:
			return selector, fmt.Errorf("a webhook cannot select by %s", r.String())
		}
		selector = and(selector, next)
	}
	return selector, nil
}

func term(key string, operator metav1.LabelSelectorOperator, values ...string) metav1.LabelSelector {
	return metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: key, Operator: operator, Values: values},
	}}
}

// and returns a selector for what all the selectors select, with no term twice.
func and(selectors ...metav1.LabelSelector) metav1.LabelSelector {
	all := metav1.LabelSelector{MatchLabels: map[string]string{}}
	add := func(s metav1.LabelSelector) {
		for _, e := range s.MatchExpressions {
			if !slices.ContainsFunc(all.MatchExpressions, func(known metav1.LabelSelectorRequirement) bool {
				return known.Key == e.Key && known.Operator == e.Operator && slices.Equal(known.Values, e.Values)
			}) {
				all.MatchExpressions = append(all.MatchExpressions, e)
			}
		}
	}
	for _, s := range selectors {
		for _, key := range slices.Sorted(maps.Keys(s.MatchLabels)) {
			if known, ok := all.MatchLabels[key]; ok && known != s.MatchLabels[key] {
				add(term(key, metav1.LabelSelectorOpIn, s.MatchLabels[key]))
			} else {
				all.MatchLabels[key] = s.MatchLabels[key]
			}
		}
		add(s)
	}
	return all
}

// MatchesNothing reports whether the namespace selector contradicts itself, as
// that of a webhook written for CCAPIO's own namespace does once it is narrowed.
func (s *Scoped) MatchesNothing() bool {
	selector, err := metav1.LabelSelectorAsSelector(&s.Namespace)
	if err != nil {
		return false // for the server to refuse
	}
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if r.Operator() != selection.Equals && r.Operator() != selection.In {
			continue
		}
		possible := slices.ContainsFunc(r.ValuesUnsorted(), func(value string) bool {
			return !slices.ContainsFunc(requirements, func(other labels.Requirement) bool {
				return other.Key() == r.Key() && !other.Matches(labels.Set{r.Key(): value})
			})
		})
		if !possible {
			return true
		}
	}
	return false
}
