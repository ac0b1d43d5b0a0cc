package survey

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/ecr/types"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/model/awsname"
	"github.com/holdfast/holdfast/internal/model/image"
	"github.com/holdfast/holdfast/internal/ops/secret"
	"github.com/holdfast/holdfast/internal/review/plan"
)

// answerNeeds looks for the secrets and the sidecars' images that the tasks will start with.
func answerNeeds(ctx context.Context, cfg aws.Config, in plan.Input) (map[plan.Need]plan.Answer, error) {
	var secrets []awsname.Secret
	var images []image.Reference
	for _, need := range plan.Needs(in) {
		if need.Image.Repository != "" {
			images = append(images, need.Image)
		} else {
			secrets = append(secrets, need.Secret)
		}
	}
	findings, err := secret.New(cfg, awsname.PlaceOf(in.Live.Caller, in.Live.Region)).Look(ctx, secrets...)
	if err != nil {
		return nil, err
	}
	answers := map[plan.Need]plan.Answer{}
	for ref, f := range findings {
		if f.State == secret.Unknown {
			answers[plan.Need{Secret: ref}] = plan.Answer{Doubt: f.Reason}
		} else {
			answers[plan.Need{Secret: ref}] = plan.Answer{Lack: f.Reason}
		}
	}
	found, err := awsclient.ReadEach(ctx, images, func(ctx context.Context, ref image.Reference) (plan.Answer, error) { return findImage(ctx, cfg, ref) })
	for i, ref := range images {
		answers[plan.Need{Image: ref}] = found[i]
	}
	return answers, err
}

func findImage(ctx context.Context, cfg aws.Config, ref image.Reference) (plan.Answer, error) {
	address, _ := image.InECR(ref.Repository)
	id := types.ImageIdentifier{ImageTag: &ref.Tag}
	if ref.Digest != "" {
		id = types.ImageIdentifier{ImageDigest: &ref.Digest}
	}
	out, err := ecr.NewFromConfig(awsclient.Elsewhere(cfg, address.Region, "")).DescribeImages(ctx, &ecr.DescribeImagesInput{
		RegistryId: &address.Account, RepositoryName: &address.Name, ImageIds: []types.ImageIdentifier{id},
	})
	switch {
	case err == nil && len(out.ImageDetails) > 0 && out.ImageDetails[0].ImageStatus == types.ImageStatusArchived:
		return plan.Answer{Lack: "is archived, and cannot be pulled"}, nil
	case awsclient.Is(err, "ImageNotFoundException"):
		return plan.Answer{Lack: "does not exist"}, nil
	case awsclient.Is(err, "RepositoryNotFoundException"):
		return plan.Answer{Lack: "has no repository"}, nil
	case awsclient.Denied(err):
		return plan.Answer{Doubt: "these credentials may not call " + awsclient.Action(err)}, nil
	}
	return plan.Answer{}, err
}
