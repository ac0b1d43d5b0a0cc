package rights

import "slices"

// The rights that several verbs share, or that the constructs grant one at a time.
var (
	readRecords    = on(Records, "ssm:GetParameters")
	readHistory    = on(Records, "ssm:GetParameterHistory")
	listParameters = on(Anything, "ssm:DescribeParameters")
	WriteRequests  = on(Requests, "ssm:PutParameter")
	WritePauses    = on(Pauses, "ssm:PutParameter")

	readSource   = on(SourceRecords, "ssm:GetParameters", "ssm:GetParameterHistory")
	assumeReader = on(SourceReader, "sts:AssumeRole")

	describeStacks      = on(ServiceStacks, "cloudformation:DescribeStacks", "cloudformation:ListStackResources")
	describeStores      = on(StoreStacks, describeStacks.Actions...)
	listStacks          = on(Anything, "cloudformation:ListStacks")
	describeServices    = on(Services, "ecs:DescribeServices")
	describeDefinitions = on(Anything, "ecs:DescribeTaskDefinition")

	listTasks     = on(Cluster, "ecs:ListTasks")
	describeTasks = on(ClusterTasks, "ecs:DescribeTasks")
	TagTasks      = on(StartingTasks, "ecs:TagResource")
	StopTasks     = on(OwnTasks, "ecs:StopTask")
	EnterTasks    = on(ExecTargets, "ecs:ExecuteCommand")
	PassTaskRoles = on(TaskRoles, "iam:PassRole")

	describeImages  = on(Repositories, "ecr:DescribeImages")
	DeleteImages    = on(OwnRepositories, "ecr:BatchDeleteImage")
	describeSecrets = on(AnySecret, "secretsmanager:DescribeSecret")
	ReadLogs        = on(Logs, "logs:FilterLogEvents")
	ReadCopyLogs    = on(CopyLogs, ReadLogs.Actions...)

	printFailure = when("To print a failed task's last lines", ReadLogs)
	seeOrigins   = when("To see the tag and the caller of some images, which are otherwise `unknown`", readHistory, describeImages)
)

// All lists the verbs that call AWS, in the manual's order.
var All = []*Verb{
	Release, Promote, Preview, Freeze, Status, History, Tasks, ShowLogs, Jobs, Restart, Scale, Run, Exec,
	SecretList, SecretSet, Plan, Deploy, Prune, Import,
}

// common is what every verb that reads an environment needs beside its own rights.
var common = &Verb{
	Always: []*Right{readRecords},
	Sometimes: []Case{
		when("To list the real names after a typo, and find services that have left the app", listParameters),
	},
}

// The verbs that only read and write records.
var (
	// Release is one with rollback and cancel, since IAM cannot tell one request from another.
	Release = &Verb{
		Names:     []string{"release", "rollback", "cancel"},
		Always:    []*Right{readHistory, WriteRequests},
		Sometimes: []Case{printFailure},
	}
	Promote = &Verb{
		Names:    []string{"promote"},
		Includes: Release,
		Sometimes: []Case{
			when("From the same account", readSource),
			when("From another account", assumeReader),
			printFailure,
		},
	}
	// Preview does without what is common to the others, since a pull request's role has none of that.
	Preview = &Verb{
		Names: []string{"preview"},
		Always: []*Right{
			on(SlotRecords, "ssm:GetParameters"),
			on(CopyRecords, "ssm:GetParameters", "ssm:GetParameterHistory"),
		},
		Sometimes: []Case{
			when("For `up` and `down`", on(SlotClaims, "ssm:PutParameter")),
			when("For `up`", on(CopyRequests, "ssm:PutParameter")),
			when(printFailure.When, ReadCopyLogs),
		},
	}
	Freeze  = &Verb{Names: []string{"freeze", "unfreeze"}, Always: []*Right{on(Freezes, "ssm:PutParameter")}}
	Scale   = &Verb{Names: []string{"scale"}, Always: []*Right{on(Scales, "ssm:PutParameter")}}
	History = &Verb{Names: []string{"history"}, Always: []*Right{readHistory}}
	Jobs    = &Verb{Names: []string{"jobs"}}
)

// The verbs that look at services and tasks, or act on them.
var (
	Status = &Verb{
		Names:  []string{"status"},
		Always: []*Right{describeStacks, describeServices, describeDefinitions},
		Sometimes: []Case{
			when("To see crashes, which are otherwise `unknown`", listTasks, describeTasks),
			seeOrigins,
			when("To see the stores", listStacks, describeStores),
			when("To save a call for each service that is at rest", listStacks),
			when("To see whether tasks predate a store's secret",
				on(StoreSecrets, "secretsmanager:DescribeSecret", "secretsmanager:ListSecretVersionIds"), listTasks, describeTasks),
			when("To save one for the others too. Holdfast's roles are not given this",
				on(Anything, "cloudformation:ListStacks", "cloudformation:DescribeStacks")).ungranted(),
		},
	}
	Tasks = &Verb{
		Names:    []string{"tasks"},
		Includes: Status,
		Always:   []*Right{listTasks, describeTasks},
		Sometimes: []Case{
			// Each role with this verb has these through another.
			when("To show images by their tags, and not their digests", seeOrigins.Rights...).ungranted(),
		},
	}
	ShowLogs = &Verb{
		Names:  []string{"logs"},
		Always: []*Right{ReadLogs},
		Sometimes: []Case{
			when("With `--release`", readHistory),
			when("To check the name given with `--container`", describeStacks, describeDefinitions),
		},
	}
	Restart = &Verb{
		Names:     []string{"restart"},
		Includes:  Tasks,
		Always:    []*Right{on(Services, "ecs:UpdateService")},
		Sometimes: []Case{printFailure},
	}
	Run = &Verb{
		Names:    []string{"run"},
		Includes: Status,
		Always: []*Right{
			describeTasks,
			on(RunDefinitions, "ecs:RegisterTaskDefinition"),
			on(RunsInCluster, "ecs:RunTask"),
			TagTasks,
			PassTaskRoles,
		},
		Sometimes: []Case{
			when("With `--job`", on(Schedules, "scheduler:GetSchedule"), listTasks),
			when("With `--interactive`", EnterTasks, StopTasks),
			when("To print the log", ReadLogs),
			when("To stop the task", StopTasks),
			when("To keep the task definition's tags on its copy", on(NewRunDefinitions, "ecs:TagResource")),
		},
	}
	Exec = &Verb{Names: []string{"exec"}, Includes: Tasks, Always: []*Right{EnterTasks}}
)

// The verbs for secrets. Neither reads a value.
var (
	seeSecrets = when("To see a secret's state, which is otherwise `unknown`", listParameters, describeSecrets)

	SecretList = &Verb{Names: []string{"secret list"}, Includes: Status, Sometimes: []Case{
		seeSecrets,
		when("To find the secret of a store that the service does not use yet", describeStores),
	}}
	SecretSet = &Verb{
		Names:    []string{"secret set"},
		Includes: Status,
		Sometimes: []Case{
			seeSecrets,
			when("For a secret in Parameter Store", on(SecretParameters, "ssm:PutParameter")),
			when("For a secret in Secrets Manager. Only a new one needs `CreateSecret`",
				on(SecretsByName, "secretsmanager:CreateSecret", "secretsmanager:PutSecretValue"),
				on(SecretsByARN, "secretsmanager:PutSecretValue")),
			// Secrets Manager tries the key both ways before it stores a value.
			when("With your own key",
				on(SecretKeys, "kms:Decrypt", "kms:Encrypt", "kms:GenerateDataKey"),
				on(KeyExports, "cloudformation:ListExports")),
			when("To see who else reads the secret",
				on(NeighbourSpecs, "ssm:GetParameters"),
				on(NeighbourStacks, describeStacks.Actions...)),
			when("With `--restart`", append([]*Right{listTasks, describeTasks}, Restart.Always...)...),
			printFailure,
		},
	}
)

// The verbs for the infrastructure.
var (
	Plan = &Verb{
		Names:    []string{"plan --env"},
		Includes: Status,
		Always: []*Right{
			listParameters,
			on(AllStacks, "cloudformation:DescribeStacks", "cloudformation:GetTemplate", "cloudformation:ListStackResources"),
			on(Anything, "cloudformation:ListStacks", "cloudformation:ListImports"),
		},
		Sometimes: []Case{
			when("To check secrets", describeSecrets),
			when("To check sidecars' images", on(AnyRepository, "ecr:DescribeImages")),
			when("To check a rewrite of a rule that shifts traffic", on(Anything, "elasticloadbalancing:DescribeRules")),
			when("To check imports from outside the app", on(Anything, "cloudformation:ListExports")),
			when("To see whether EC2 instances get a new machine image", on(MachineImages, "ssm:GetParameters")),
		},
	}
	Deploy = &Verb{
		Names:    []string{"deploy"},
		Includes: Plan,
		Always:   []*Right{WritePauses, on(BootstrapRoles, "sts:AssumeRole")},
		Sometimes: slices.Concat(Plan.Sometimes, []Case{
			when("With `--image`", Release.Always...),
			when("To name the properties that failed validation", on(AllStacks, "cloudformation:DescribeEvents")),
			printFailure,
			when("To create an environment whose registry is in another account. The deploy role does not exist yet",
				on(Repositories, "ecr:ListTagsForResource")).ungranted(),
		}),
	}
	Prune = &Verb{
		Names:    []string{"prune"},
		Includes: Tasks,
		Always: []*Right{
			listParameters,
			readHistory,
			on(ServiceStacks, "cloudformation:GetTemplate"),
			on(Anything, "ecs:ListTaskDefinitions"),
		},
		Sometimes: []Case{
			when("In the registry's account",
				listParameters,
				on(OwnRegistry, "cloudformation:ListStackResources"),
				describeImages,
				on(OwnRepositories, "ecr:DescribeRepositories", "ecr:BatchGetImage")),
			when("With `--apply`", DeleteImages),
		},
	}
	Import = &Verb{
		Names:  []string{"import"},
		Always: []*Right{on(Anything, "ecs:DescribeServices", "ecs:DescribeTaskDefinition")},
		Sometimes: []Case{
			when("To read tasks", on(Anything, "ecs:ListTasks", "ecs:DescribeTasks")),
			when("To read scaling", on(Anything,
				"application-autoscaling:DescribeScalableTargets", "application-autoscaling:DescribeScalingPolicies",
				"application-autoscaling:DescribeScheduledActions")),
			when("To read load balancers", on(Anything,
				"elasticloadbalancing:DescribeTargetGroups", "elasticloadbalancing:DescribeTargetGroupAttributes",
				"elasticloadbalancing:DescribeLoadBalancers", "elasticloadbalancing:DescribeListeners",
				"elasticloadbalancing:DescribeRules")),
			when("To read scheduled tasks", on(Anything,
				"events:ListRuleNamesByTarget", "events:DescribeRule", "events:ListTargetsByRule",
				"scheduler:ListSchedules", "scheduler:GetSchedule")),
		},
	}
)
