// Package constructs holds the CDK constructs for ECS services whose infrastructure
// and whose image have different owners.
//
// A [DecoupledService] reads its image from an SSM parameter at every stack update,
// so no update can bring an old image back. It works alone in any stack. Hand it
// to a [Controller], and one write to Parameter Store releases an image.
//
// Props take plain Go values, and the zero value is the safe default. As in the CDK,
// a mistake panics; [Main] turns that into one plain message. Construct ids are part
// of the API: changing one would replace a live resource.
package constructs
