Resources: {Uploads: {Type: "AWS::S3::Bucket"}}
