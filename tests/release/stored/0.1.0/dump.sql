SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE FUNCTION public.state_epoch() RETURNS bigint
    LANGUAGE plpgsql
    AS $$
            BEGIN
                PERFORM pg_advisory_xact_lock_shared(91759316329729);
                RETURN (SELECT epoch FROM state_meta WHERE id = 1);
            END $$;


CREATE FUNCTION public.state_events_refuse() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
            BEGIN
                IF TG_OP = 'UPDATE' AND OLD.digest IS NULL AND NEW.digest IS NOT NULL AND NEW.value IS NULL AND NEW.salt IS NULL AND NEW."id" IS NOT DISTINCT FROM OLD."id" AND NEW."namespace" IS NOT DISTINCT FROM OLD."namespace" AND NEW."seq" IS NOT DISTINCT FROM OLD."seq" AND NEW."path" IS NOT DISTINCT FROM OLD."path" AND NEW."version" IS NOT DISTINCT FROM OLD."version" AND NEW."op" IS NOT DISTINCT FROM OLD."op" AND NEW."actor" IS NOT DISTINCT FROM OLD."actor" AND NEW."source" IS NOT DISTINCT FROM OLD."source" AND NEW."caused_by" IS NOT DISTINCT FROM OLD."caused_by" AND NEW."root_id" IS NOT DISTINCT FROM OLD."root_id" AND NEW."depth" IS NOT DISTINCT FROM OLD."depth" AND NEW."run" IS NOT DISTINCT FROM OLD."run" AND NEW."reads" IS NOT DISTINCT FROM OLD."reads" AND NEW."at" IS NOT DISTINCT FROM OLD."at" AND NEW."hash" IS NOT DISTINCT FROM OLD."hash" AND NEW."epoch" IS NOT DISTINCT FROM OLD."epoch" AND NEW."root_namespace" IS NOT DISTINCT FROM OLD."root_namespace" AND NEW."errors" IS NOT DISTINCT FROM OLD."errors" THEN
                    RETURN NEW;
                END IF;
                RAISE EXCEPTION 'state_events is append-only: write a new event, or redact';
            END $$;


SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public.state_current (
    namespace text NOT NULL COLLATE pg_catalog."C",
    path text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    value text
)
WITH (fillfactor='90');


CREATE TABLE public.state_events (
    id uuid NOT NULL,
    namespace text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    path text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    op text NOT NULL,
    value text,
    actor text NOT NULL,
    source text NOT NULL,
    caused_by uuid,
    root_id uuid NOT NULL,
    depth bigint NOT NULL,
    run text,
    reads text,
    at timestamp with time zone NOT NULL,
    hash text NOT NULL,
    salt text,
    digest text,
    epoch bigint NOT NULL,
    root_namespace text COLLATE pg_catalog."C",
    errors integer NOT NULL
);


CREATE TABLE public.state_heads (
    namespace text NOT NULL COLLATE pg_catalog."C",
    revision bigint NOT NULL,
    seq bigint NOT NULL,
    hash text NOT NULL,
    at timestamp with time zone NOT NULL,
    awaited boolean NOT NULL
)
WITH (fillfactor='70');


CREATE TABLE public.state_keys (
    id text NOT NULL COLLATE pg_catalog."C",
    hash text NOT NULL,
    actor text NOT NULL,
    admin boolean NOT NULL,
    readable text NOT NULL,
    writable text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    revoked_at timestamp with time zone
);


CREATE TABLE public.state_meta (
    id integer NOT NULL,
    epoch bigint NOT NULL,
    cursor_key text NOT NULL
);


CREATE TABLE public.state_outbox (
    namespace text NOT NULL COLLATE pg_catalog."C",
    id uuid NOT NULL,
    event_id uuid NOT NULL,
    seq bigint NOT NULL,
    path text NOT NULL COLLATE pg_catalog."C",
    params text,
    subscription_id text NOT NULL COLLATE pg_catalog."C",
    subscription_version bigint NOT NULL,
    action_kind text NOT NULL,
    action_id text NOT NULL COLLATE pg_catalog."C",
    action_version bigint,
    created_at timestamp with time zone NOT NULL,
    timeout bigint NOT NULL,
    time_left bigint NOT NULL,
    max_attempts integer NOT NULL,
    backoff bigint NOT NULL,
    lane text COLLATE pg_catalog."C",
    traceparent text,
    status text NOT NULL COLLATE pg_catalog."C",
    attempt integer NOT NULL,
    failures integer NOT NULL,
    losses integer NOT NULL,
    reason text,
    error text,
    prompt text,
    result text,
    interventions text,
    started_at timestamp with time zone,
    ended_at timestamp with time zone,
    has_steps boolean NOT NULL,
    reads text,
    awaits bigint,
    call text,
    input text,
    lease text,
    finisher text,
    recall_at timestamp with time zone,
    stamp bigint NOT NULL,
    queue text COLLATE pg_catalog."C",
    due_at timestamp with time zone,
    leased_at timestamp with time zone,
    lease_until timestamp with time zone,
    holder text,
    wait_path text COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');


CREATE TABLE public.state_receipts (
    namespace text NOT NULL COLLATE pg_catalog."C",
    actor text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    fingerprint text,
    seqs text NOT NULL
);


CREATE TABLE public.state_roots (
    namespace text NOT NULL COLLATE pg_catalog."C",
    root_id uuid NOT NULL,
    runs bigint NOT NULL,
    reported boolean NOT NULL
);


CREATE TABLE public.state_runs (
    namespace text NOT NULL COLLATE pg_catalog."C",
    id uuid NOT NULL,
    event_id uuid NOT NULL,
    seq bigint NOT NULL,
    path text NOT NULL COLLATE pg_catalog."C",
    params text,
    subscription_id text NOT NULL COLLATE pg_catalog."C",
    subscription_version bigint NOT NULL,
    action_kind text NOT NULL,
    action_id text NOT NULL COLLATE pg_catalog."C",
    action_version bigint,
    created_at timestamp with time zone NOT NULL,
    timeout bigint NOT NULL,
    time_left bigint NOT NULL,
    max_attempts integer NOT NULL,
    backoff bigint NOT NULL,
    lane text COLLATE pg_catalog."C",
    traceparent text,
    status text NOT NULL COLLATE pg_catalog."C",
    attempt integer NOT NULL,
    failures integer NOT NULL,
    losses integer NOT NULL,
    reason text,
    error text,
    prompt text,
    result text,
    interventions text,
    started_at timestamp with time zone,
    ended_at timestamp with time zone,
    has_steps boolean NOT NULL,
    reads text,
    awaits bigint,
    call text,
    input text,
    lease text,
    finisher text,
    recall_at timestamp with time zone,
    stamp bigint NOT NULL
);


CREATE TABLE public.state_steps (
    namespace text NOT NULL COLLATE pg_catalog."C",
    run_id uuid NOT NULL,
    node text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    branch bigint,
    status text NOT NULL,
    attempt integer NOT NULL,
    value text,
    writes text,
    at timestamp with time zone NOT NULL
);


CREATE TABLE public.state_vectors (
    namespace text NOT NULL COLLATE pg_catalog."C",
    path text NOT NULL COLLATE pg_catalog."C",
    part integer NOT NULL,
    version bigint NOT NULL,
    vector real[] NOT NULL
);


CREATE TABLE public.state_version (
    version_num character varying(32) NOT NULL
);


CREATE TABLE public.state_workers (
    id text NOT NULL COLLATE pg_catalog."C",
    host text NOT NULL,
    pid bigint NOT NULL,
    started_at timestamp with time zone NOT NULL,
    alive_until timestamp with time zone NOT NULL,
    leases text NOT NULL
);


INSERT INTO public.state_current VALUES ('/$system/workflows', '/$system/workflows/review', 1, '{"kind":"python"}');
INSERT INTO public.state_current VALUES ('/$system/workflows', '/$system/workflows/graph', 1, '{"kind":"python"}');
INSERT INTO public.state_current VALUES ('/$system/workflows', '/$system/workflows/settle', 1, '{"kind":"nodes","nodes":[{"id":"paid","waitFor":{"path":"/payments/P/paid"}},{"id":"settle","stateWrites":[{"path":"/tasks/T/settlement","value":"$nodes.paid.value"}]}]}');
INSERT INTO public.state_current VALUES ('/$system/subscriptions', '/$system/subscriptions/review', 1, '{"pattern":"/tasks/*/go","action":{"type":"execute_workflow","workflowId":"review"},"status":"published","maxTriggerDepth":16,"timeoutSeconds":300}');
INSERT INTO public.state_current VALUES ('/$system/subscriptions', '/$system/subscriptions/graph', 1, '{"pattern":"/tasks/*/go","action":{"type":"execute_workflow","workflowId":"graph"},"status":"published","maxTriggerDepth":16,"timeoutSeconds":300}');
INSERT INTO public.state_current VALUES ('/$system/subscriptions', '/$system/subscriptions/settle', 1, '{"pattern":"/tasks/*/go","action":{"type":"execute_workflow","workflowId":"settle"},"status":"published","maxTriggerDepth":16,"timeoutSeconds":300}');
INSERT INTO public.state_current VALUES ('/$system/subscriptions', '/$system/subscriptions/far', 1, '{"pattern":"/tasks/*/go","action":{"type":"execute_agent","agentId":"far"},"status":"published","maxTriggerDepth":16,"timeoutSeconds":300}');
INSERT INTO public.state_current VALUES ('/$system/policies', '/$system/policies/once', 1, '{"pattern":"/tasks/*/settlement","condition":"$previous exists false"}');
INSERT INTO public.state_current VALUES ('/$system/agents', '/$system/agents/far', 1, '{"kind":"pull"}');
INSERT INTO public.state_current VALUES ('/tasks/T', '/tasks/T/go', 1, '{"said":["go"]}');
INSERT INTO public.state_current VALUES ('/tasks/T', '/tasks/T/noted', 1, '1');
INSERT INTO public.state_current VALUES ('/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/channels/__start__/0000000001.260c324540e8', 1, '{"json":{"said":["go"]}}');
INSERT INTO public.state_current VALUES ('/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/checkpoints/1f20048d-68dc-6b9a-bfff-c03008f464a8', 1, '{"thread":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","ns":"%","id":"1f20048d-68dc-6b9a-bfff-c03008f464a8","parent":null,"runId":null,"metadata":{"json":{"source":"input","step":-1,"parents":{}}},"checkpoint":{"json":{"v":4,"ts":"2026-12-25T09:52:03.916882+00:00","id":"1f20048d-68dc-6b9a-bfff-c03008f464a8","channel_versions":{"__start__":"0000000001.260c324540e8"},"versions_seen":{"__input__":{}},"updated_channels":["__start__"]}},"values":{},"apart":{"__start__":"0000000001.260c324540e8"}}');
INSERT INTO public.state_current VALUES ('/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/writes/1f20048d-68dc-6b9a-bfff-c03008f464a8/8400b641-30d5-a0c9-ec37-53c1ca5de788', 1, '{"task":"8400b641-30d5-a0c9-ec37-53c1ca5de788","path":"~__pregel_pull, __start__","writes":[[0,"said",{"json":["go"]}],[1,"branch:to:first",{"json":null}]]}');
INSERT INTO public.state_current VALUES ('/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/channels/said/0000000002.67059b06a60f', 1, '{"json":["go"]}');
INSERT INTO public.state_current VALUES ('/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/checkpoints/1f20048d-68e4-6333-8000-1fc30ca0976d', 1, '{"thread":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","ns":"%","id":"1f20048d-68e4-6333-8000-1fc30ca0976d","parent":"1f20048d-68dc-6b9a-bfff-c03008f464a8","runId":null,"metadata":{"json":{"source":"loop","step":0,"parents":{}}},"checkpoint":{"json":{"v":4,"ts":"2026-12-25T09:52:03.919938+00:00","id":"1f20048d-68e4-6333-8000-1fc30ca0976d","channel_versions":{"__start__":"0000000002.67059b06a60f","said":"0000000002.67059b06a60f","branch:to:first":"0000000002.67059b06a60f"},"versions_seen":{"__input__":{},"__start__":{"__start__":"0000000001.260c324540e8"}},"updated_channels":["branch:to:first","said"]}},"values":{"branch:to:first":{"json":null}},"apart":{"said":"0000000002.67059b06a60f"}}');
INSERT INTO public.state_current VALUES ('/tasks/T', '/tasks/T/passport', 1, NULL);
INSERT INTO public.state_current VALUES ('/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/writes/1f20048d-68e4-6333-8000-1fc30ca0976d/deafe066-54b9-b3dd-15e2-52ab5769b751', 1, '{"task":"deafe066-54b9-b3dd-15e2-52ab5769b751","path":"~__pregel_pull, first","writes":[[0,"said",{"type":"msgpack","base64":"kcQFYnl0ZXM="}],[1,"branch:to:second",{"json":null}]]}');
INSERT INTO public.state_current VALUES ('/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/channels/said/0000000003.d8408214b529', 1, '{"type":"msgpack","base64":"kqJnb8QFYnl0ZXM="}');
INSERT INTO public.state_current VALUES ('/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/checkpoints/1f20048d-68fb-68d3-8001-b8c9f5d75ff2', 1, '{"thread":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","ns":"%","id":"1f20048d-68fb-68d3-8001-b8c9f5d75ff2","parent":"1f20048d-68e4-6333-8000-1fc30ca0976d","runId":null,"metadata":{"json":{"source":"loop","step":1,"parents":{}}},"checkpoint":{"json":{"v":4,"ts":"2026-12-25T09:52:03.929489+00:00","id":"1f20048d-68fb-68d3-8001-b8c9f5d75ff2","channel_versions":{"__start__":"0000000002.67059b06a60f","said":"0000000003.d8408214b529","branch:to:first":"0000000003.d8408214b529","branch:to:second":"0000000003.d8408214b529"},"versions_seen":{"__input__":{},"__start__":{"__start__":"0000000001.260c324540e8"},"first":{"branch:to:first":"0000000002.67059b06a60f"}},"updated_channels":["branch:to:second","said"]}},"values":{"branch:to:second":{"json":null}},"apart":{"said":"0000000003.d8408214b529"}}');
INSERT INTO public.state_current VALUES ('/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/latest', 3, '"1f20048d-68fb-68d3-8001-b8c9f5d75ff2"');
INSERT INTO public.state_current VALUES ('/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/writes/1f20048d-68fb-68d3-8001-b8c9f5d75ff2/c3740031-39ae-1512-dac2-a945219028b5~3', 1, '{"task":"c3740031-39ae-1512-dac2-a945219028b5","path":"~__pregel_pull, second","writes":[[-3,"__interrupt__",{"type":"msgpack","base64":"kcdfApOvbGFuZ2dyYXBoLnR5cGVzqUludGVycnVwdIOldmFsdWWmR28gb24/omlk2SA3MjZiZTQ5YzIzMGY5Y2JhYWY3MzU0NzgzNTQ2OTdhNa9yZXNwb25zZV9zY2hlbWHA"}]]}');
INSERT INTO public.state_current VALUES ('/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/updates', 2, '{"graph":[],"updates":{"__interrupt__":[{"value":"Go on?","id":"726be49c230f9cbaaf735478354697a5","response_schema":null}]}}');
INSERT INTO public.state_current VALUES ('/tasks/T', '/tasks/T/odd', 2, '"changed since it was read"');
INSERT INTO public.state_current VALUES ('/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/interrupts/726be49c230f9cbaaf735478354697a5', 1, '1');
INSERT INTO public.state_current VALUES ('/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/round', 1, '{"number":1,"at":"1f20048d-68fb-68d3-8001-b8c9f5d75ff2","asked":{"726be49c230f9cbaaf735478354697a5":"Go on?"}}');
INSERT INTO public.state_current VALUES ('/tasks/T', '/tasks/T/$redactions', 1, '{"path":"/tasks/T/passport","fromVersion":1,"toVersion":1,"reason":"asked to"}');
INSERT INTO public.state_current VALUES ('/memory/users', '/memory/users/ada/=diet', 1, '{"value":{"text":"none"},"namespace":["users","ada"],"key":"diet","createdAt":null,"index":null}');


INSERT INTO public.state_events VALUES ('01a2ac9d-5cf9-788f-8000-4105134e8000', '/$system/workflows', 1, '/$system/workflows/review', 1, 'set', '{"kind":"python"}', 'anonymous', 'api', NULL, '01a2ac9d-5cf9-788f-8000-4105134e8000', 0, NULL, NULL, '2026-12-25 09:52:03.833535+00', '78a03aebf44ba753589cdf4fe5cbb3625118afc47f1e625f369643a83813a2c1', '2db83091283b9b10b5c0d2bb953ade2e', NULL, 0, NULL, 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5cf9-788f-8001-a07b2ac7e8e0', '/$system/workflows', 2, '/$system/workflows/graph', 1, 'set', '{"kind":"python"}', 'anonymous', 'api', NULL, '01a2ac9d-5cf9-788f-8001-a07b2ac7e8e0', 0, NULL, NULL, '2026-12-25 09:52:03.833535+00', '3707ec1b39a1470c1ddbbc5695672b40dbeeb0fee170da2038781313d18a7670', '0d22f733f5e38bd0a8fcc5f8e497dbe7', NULL, 0, NULL, 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5cf9-788f-8002-137cc76c128c', '/$system/workflows', 3, '/$system/workflows/settle', 1, 'set', '{"kind":"nodes","nodes":[{"id":"paid","waitFor":{"path":"/payments/P/paid"}},{"id":"settle","stateWrites":[{"path":"/tasks/T/settlement","value":"$nodes.paid.value"}]}]}', 'anonymous', 'api', NULL, '01a2ac9d-5cf9-788f-8002-137cc76c128c', 0, NULL, NULL, '2026-12-25 09:52:03.833535+00', 'e8103f4cd6331938b67a2e967a0a7b80b01b479e19105b68e3bd11b57ebad1f6', 'e490989671a774e021ff091ada950818', NULL, 0, NULL, 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5cf9-788f-8003-ff19ab51245f', '/$system/subscriptions', 1, '/$system/subscriptions/review', 1, 'set', '{"pattern":"/tasks/*/go","action":{"type":"execute_workflow","workflowId":"review"},"status":"published","maxTriggerDepth":16,"timeoutSeconds":300}', 'anonymous', 'api', NULL, '01a2ac9d-5cf9-788f-8003-ff19ab51245f', 0, NULL, NULL, '2026-12-25 09:52:03.833535+00', '2263f2fe99ff8d8a716bfca6ba877740f7eab51b8a8ace9d9fd820b663f479cf', '65f44df179dd41251192cf8dd2372c71', NULL, 0, NULL, 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5cf9-788f-8004-28b2619fd632', '/$system/subscriptions', 2, '/$system/subscriptions/graph', 1, 'set', '{"pattern":"/tasks/*/go","action":{"type":"execute_workflow","workflowId":"graph"},"status":"published","maxTriggerDepth":16,"timeoutSeconds":300}', 'anonymous', 'api', NULL, '01a2ac9d-5cf9-788f-8004-28b2619fd632', 0, NULL, NULL, '2026-12-25 09:52:03.833535+00', 'f2c523071a80e7a69024f3215463228d8a33c56a54ca4e651d5c5923c94bc0a6', '83abf143e54449e046ce99b6bde2125a', NULL, 0, NULL, 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5cf9-788f-8005-fe76cd2ec111', '/$system/subscriptions', 3, '/$system/subscriptions/settle', 1, 'set', '{"pattern":"/tasks/*/go","action":{"type":"execute_workflow","workflowId":"settle"},"status":"published","maxTriggerDepth":16,"timeoutSeconds":300}', 'anonymous', 'api', NULL, '01a2ac9d-5cf9-788f-8005-fe76cd2ec111', 0, NULL, NULL, '2026-12-25 09:52:03.833535+00', 'e6e4eb399bd5028c9aa02f4a6cc9df78cbf499f1d7d9f0ff62e7411eb23655b8', 'f0f4fc04ec1641115b1f5e50e00b65c3', NULL, 0, NULL, 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5cf9-788f-8006-f157dfa13cb3', '/$system/subscriptions', 4, '/$system/subscriptions/far', 1, 'set', '{"pattern":"/tasks/*/go","action":{"type":"execute_agent","agentId":"far"},"status":"published","maxTriggerDepth":16,"timeoutSeconds":300}', 'anonymous', 'api', NULL, '01a2ac9d-5cf9-788f-8006-f157dfa13cb3', 0, NULL, NULL, '2026-12-25 09:52:03.833535+00', '855f384100cc5ac07436619e12459215b334cf99836427bf20664d88009818ed', '08704d4189277dd0e9ef48d0835a544f', NULL, 0, NULL, 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5cf9-788f-8007-31b3c7960f53', '/$system/policies', 1, '/$system/policies/once', 1, 'set', '{"pattern":"/tasks/*/settlement","condition":"$previous exists false"}', 'anonymous', 'api', NULL, '01a2ac9d-5cf9-788f-8007-31b3c7960f53', 0, NULL, NULL, '2026-12-25 09:52:03.833535+00', '74a7b5c0e0b7fa81ccd4cc8e1502ba98e9467053dbb779723a02e3818b3f7533', '0f8977f6910aecdf06a9eca73186bcb1', NULL, 0, NULL, 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5cf9-788f-8008-84808ea7c540', '/$system/agents', 1, '/$system/agents/far', 1, 'set', '{"kind":"pull"}', 'anonymous', 'api', NULL, '01a2ac9d-5cf9-788f-8008-84808ea7c540', 0, NULL, NULL, '2026-12-25 09:52:03.833535+00', 'ce1161c36f7baf00af7faf877c412d690d8a63e591c25628594b05affc92d03a', '5d1ac386d2b2045f12f14cc3fb6d2841', NULL, 0, NULL, 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d24-7a5a-8000-3f64361a63ae', '/tasks/T', 1, '/tasks/T/odd', 1, 'set', '{"z":1.0,"a":[1000000000000000000000000000000,null,"\u0000验收"]}', 'buyer:1', 'api', NULL, '01a2ac9d-5d24-7a5a-8000-3f64361a63ae', 0, NULL, NULL, '2026-12-25 09:52:03.876647+00', '1a6f3bcfac5d73191359c1d615be7bc5700d8d1ec5e0760aa87f51549560f9e6', '9084ee3d142d29e777f9ca96d8cd2fd7', NULL, 9, NULL, 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d34-7856-8000-f3909ecbda96', '/tasks/T', 3, '/tasks/T/go', 1, 'set', '{"said":["go"]}', 'anonymous', 'api', NULL, '01a2ac9d-5d34-7856-8000-f3909ecbda96', 0, NULL, NULL, '2026-12-25 09:52:03.892521+00', 'c9a1d431965634c0e2f14a79c9ff85a964d5ad19d99b46b6b30a16fca92701a9', 'd177f7092dfc6102db6122b2a1a870cd', NULL, 9, NULL, 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d4a-7f91-8000-8a111b8571cb', '/tasks/T', 4, '/tasks/T/noted', 1, 'set', '1', 'workflow:review', 'workflow_node', '01a2ac9d-5d34-7856-8000-f3909ecbda96', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 1, '{"runId":"01a2ac9d-5d34-7856-8000-f38c496befbb","subscriptionId":"review","subscriptionVersion":1,"actionVersion":1}', '[{"path":"/tasks/T/odd","version":1}]', '2026-12-25 09:52:03.914973+00', '2fd376ee148eb32f23590075fbb6ea0aaca7fd1b08e710cce426185a6c88d33a', '8afdbdd507a65f779b653d1d0a67ed3f', NULL, 9, NULL, 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d50-7245-8000-b2ce4e7be03f', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', 1, '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/channels/__start__/0000000001.260c324540e8', 1, 'set', '{"json":{"said":["go"]}}', 'workflow:graph', 'workflow_node', '01a2ac9d-5d34-7856-8000-f3909ecbda96', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 1, '{"runId":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","subscriptionId":"graph","subscriptionVersion":1,"actionVersion":1}', NULL, '2026-12-25 09:52:03.920142+00', '6ae53a59d9294e792b119d6ee5f4e9d33b5d25571d312f33f0d26e29755bb72d', '07e5de1600ffe62b825b54f961593c88', NULL, 9, '/tasks/T', 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d50-7245-8001-77529dd7e7d7', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', 2, '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/checkpoints/1f20048d-68dc-6b9a-bfff-c03008f464a8', 1, 'set', '{"thread":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","ns":"%","id":"1f20048d-68dc-6b9a-bfff-c03008f464a8","parent":null,"runId":null,"metadata":{"json":{"source":"input","step":-1,"parents":{}}},"checkpoint":{"json":{"v":4,"ts":"2026-12-25T09:52:03.916882+00:00","id":"1f20048d-68dc-6b9a-bfff-c03008f464a8","channel_versions":{"__start__":"0000000001.260c324540e8"},"versions_seen":{"__input__":{}},"updated_channels":["__start__"]}},"values":{},"apart":{"__start__":"0000000001.260c324540e8"}}', 'workflow:graph', 'workflow_node', '01a2ac9d-5d34-7856-8000-f3909ecbda96', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 1, '{"runId":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","subscriptionId":"graph","subscriptionVersion":1,"actionVersion":1}', NULL, '2026-12-25 09:52:03.920142+00', '153ed13773bbc1495b47fe3897a463f91a11508bc8ee2e36de677be846f7caed', '11c450df3b6952d99e203cc4ef4ab082', NULL, 9, '/tasks/T', 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d50-7245-8002-cfe91679bce8', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', 3, '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/latest', 1, 'set', '"1f20048d-68dc-6b9a-bfff-c03008f464a8"', 'workflow:graph', 'workflow_node', '01a2ac9d-5d34-7856-8000-f3909ecbda96', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 1, '{"runId":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","subscriptionId":"graph","subscriptionVersion":1,"actionVersion":1}', NULL, '2026-12-25 09:52:03.920142+00', '6019e17abcad394294c9c40ee73484800a90b7d4d4f2c3f54c258de458021f5a', 'a9947d4940f254435ef9b69da0787cc9', NULL, 9, '/tasks/T', 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d53-754b-8000-97e7f06bed4a', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', 4, '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/writes/1f20048d-68dc-6b9a-bfff-c03008f464a8/8400b641-30d5-a0c9-ec37-53c1ca5de788', 1, 'set', '{"task":"8400b641-30d5-a0c9-ec37-53c1ca5de788","path":"~__pregel_pull, __start__","writes":[[0,"said",{"json":["go"]}],[1,"branch:to:first",{"json":null}]]}', 'workflow:graph', 'workflow_node', '01a2ac9d-5d34-7856-8000-f3909ecbda96', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 1, '{"runId":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","subscriptionId":"graph","subscriptionVersion":1,"actionVersion":1}', NULL, '2026-12-25 09:52:03.923331+00', '8528b487387f0e2de82373ba6a1da456feb36839b08f4b790f26ede374848de5', '44ffcb9194f9b00e85f5a93f02e2b2f9', NULL, 9, '/tasks/T', 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d2d-7066-8000-7abd1ea06161', '/tasks/T', 2, '/tasks/T/passport', 1, 'set', NULL, 'anonymous', 'api', NULL, '01a2ac9d-5d2d-7066-8000-7abd1ea06161', 0, NULL, NULL, '2026-12-25 09:52:03.885025+00', 'dea126f9256713127adea47ffa0e6767ecb2d93457198e045c366d143682ff8c', NULL, 'c3bcaefdd2394a383bc9b9ad79aee146e446906a67251deb560e6243d207bb3f', 9, NULL, 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d54-787e-8000-be9842296b82', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', 5, '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/channels/said/0000000002.67059b06a60f', 1, 'set', '{"json":["go"]}', 'workflow:graph', 'workflow_node', '01a2ac9d-5d34-7856-8000-f3909ecbda96', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 1, '{"runId":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","subscriptionId":"graph","subscriptionVersion":1,"actionVersion":1}', NULL, '2026-12-25 09:52:03.924531+00', '1598690f5341a22897415f6ba491b0068c9620508f4d48ab67875cf2886352dd', 'c6565431b43ff458a856c00305e60927', NULL, 9, '/tasks/T', 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d54-787e-8001-9e9f8d5581d1', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', 6, '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/checkpoints/1f20048d-68e4-6333-8000-1fc30ca0976d', 1, 'set', '{"thread":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","ns":"%","id":"1f20048d-68e4-6333-8000-1fc30ca0976d","parent":"1f20048d-68dc-6b9a-bfff-c03008f464a8","runId":null,"metadata":{"json":{"source":"loop","step":0,"parents":{}}},"checkpoint":{"json":{"v":4,"ts":"2026-12-25T09:52:03.919938+00:00","id":"1f20048d-68e4-6333-8000-1fc30ca0976d","channel_versions":{"__start__":"0000000002.67059b06a60f","said":"0000000002.67059b06a60f","branch:to:first":"0000000002.67059b06a60f"},"versions_seen":{"__input__":{},"__start__":{"__start__":"0000000001.260c324540e8"}},"updated_channels":["branch:to:first","said"]}},"values":{"branch:to:first":{"json":null}},"apart":{"said":"0000000002.67059b06a60f"}}', 'workflow:graph', 'workflow_node', '01a2ac9d-5d34-7856-8000-f3909ecbda96', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 1, '{"runId":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","subscriptionId":"graph","subscriptionVersion":1,"actionVersion":1}', NULL, '2026-12-25 09:52:03.924531+00', '19749854d0e28d5e703b5c27d295e3917e732ab3b8c55f4d7f7413c3b1d6981e', '6530ed7e4170bcf71dac9b372700ba79', NULL, 9, '/tasks/T', 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d54-787e-8002-db11a79837e5', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', 7, '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/latest', 2, 'set', '"1f20048d-68e4-6333-8000-1fc30ca0976d"', 'workflow:graph', 'workflow_node', '01a2ac9d-5d34-7856-8000-f3909ecbda96', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 1, '{"runId":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","subscriptionId":"graph","subscriptionVersion":1,"actionVersion":1}', NULL, '2026-12-25 09:52:03.924531+00', 'f390926b9a71e725e15700f34f41907423ebea77653f741d736ed36c4d4906ad', '34ec77a23121ba92773f2ec62aa8cf01', NULL, 9, '/tasks/T', 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d57-7400-8000-ddd68c90990a', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', 8, '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/writes/1f20048d-68e4-6333-8000-1fc30ca0976d/deafe066-54b9-b3dd-15e2-52ab5769b751', 1, 'set', '{"task":"deafe066-54b9-b3dd-15e2-52ab5769b751","path":"~__pregel_pull, first","writes":[[0,"said",{"type":"msgpack","base64":"kcQFYnl0ZXM="}],[1,"branch:to:second",{"json":null}]]}', 'workflow:graph', 'workflow_node', '01a2ac9d-5d34-7856-8000-f3909ecbda96', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 1, '{"runId":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","subscriptionId":"graph","subscriptionVersion":1,"actionVersion":1}', NULL, '2026-12-25 09:52:03.92725+00', 'ee67d302a11a676dffb4ea32cd17593369b6ed75b252e361d71c0834ec567609', 'a6a1abd7a80b9c6bfcc12803d30d51a5', NULL, 9, '/tasks/T', 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d58-78b4-8000-f12ad13eccab', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', 9, '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/updates', 1, 'set', '{"graph":[],"updates":{"first":{"said":["Ynl0ZXM="]}}}', 'workflow:graph', 'workflow_node', '01a2ac9d-5d34-7856-8000-f3909ecbda96', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 1, '{"runId":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","subscriptionId":"graph","subscriptionVersion":1,"actionVersion":1}', NULL, '2026-12-25 09:52:03.928544+00', 'bc0a32629a5110f6887feb01f4bad7d9e2c2e77cedbc0eb551f973be91aab9cf', '49cb68134001ef75d7510ee08262737a', NULL, 9, '/tasks/T', 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d59-7db2-8000-f9fa06b8cf0d', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', 10, '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/channels/said/0000000003.d8408214b529', 1, 'set', '{"type":"msgpack","base64":"kqJnb8QFYnl0ZXM="}', 'workflow:graph', 'workflow_node', '01a2ac9d-5d34-7856-8000-f3909ecbda96', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 1, '{"runId":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","subscriptionId":"graph","subscriptionVersion":1,"actionVersion":1}', NULL, '2026-12-25 09:52:03.929856+00', 'ce3b22d8ec9a0e72be3765ade0abd340003a6ace4ef2e72a673e3a80a3f0c416', 'b8bebd105cc0f24287481409c00736d5', NULL, 9, '/tasks/T', 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d59-7db2-8001-ab64635e1b87', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', 11, '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/checkpoints/1f20048d-68fb-68d3-8001-b8c9f5d75ff2', 1, 'set', '{"thread":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","ns":"%","id":"1f20048d-68fb-68d3-8001-b8c9f5d75ff2","parent":"1f20048d-68e4-6333-8000-1fc30ca0976d","runId":null,"metadata":{"json":{"source":"loop","step":1,"parents":{}}},"checkpoint":{"json":{"v":4,"ts":"2026-12-25T09:52:03.929489+00:00","id":"1f20048d-68fb-68d3-8001-b8c9f5d75ff2","channel_versions":{"__start__":"0000000002.67059b06a60f","said":"0000000003.d8408214b529","branch:to:first":"0000000003.d8408214b529","branch:to:second":"0000000003.d8408214b529"},"versions_seen":{"__input__":{},"__start__":{"__start__":"0000000001.260c324540e8"},"first":{"branch:to:first":"0000000002.67059b06a60f"}},"updated_channels":["branch:to:second","said"]}},"values":{"branch:to:second":{"json":null}},"apart":{"said":"0000000003.d8408214b529"}}', 'workflow:graph', 'workflow_node', '01a2ac9d-5d34-7856-8000-f3909ecbda96', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 1, '{"runId":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","subscriptionId":"graph","subscriptionVersion":1,"actionVersion":1}', NULL, '2026-12-25 09:52:03.929856+00', 'e070f6f36aab2f60a801ab9d9e181345d2cab37029f7fabd4fbad933b1234794', 'd0f22f0217107e84e639405e51919845', NULL, 9, '/tasks/T', 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d59-7db2-8002-c35230e3dfe7', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', 12, '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/latest', 3, 'set', '"1f20048d-68fb-68d3-8001-b8c9f5d75ff2"', 'workflow:graph', 'workflow_node', '01a2ac9d-5d34-7856-8000-f3909ecbda96', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 1, '{"runId":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","subscriptionId":"graph","subscriptionVersion":1,"actionVersion":1}', NULL, '2026-12-25 09:52:03.929856+00', '0a844e672fe3c6c84ddd6d420d931a9df8ebbd49f4262532ec0004f77d8c259c', '62e769f5b9a3e31e8a50af150d00b3b0', NULL, 9, '/tasks/T', 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d5c-7049-8000-a5fb45f42d8a', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', 13, '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/graph/writes/1f20048d-68fb-68d3-8001-b8c9f5d75ff2/c3740031-39ae-1512-dac2-a945219028b5~3', 1, 'set', '{"task":"c3740031-39ae-1512-dac2-a945219028b5","path":"~__pregel_pull, second","writes":[[-3,"__interrupt__",{"type":"msgpack","base64":"kcdfApOvbGFuZ2dyYXBoLnR5cGVzqUludGVycnVwdIOldmFsdWWmR28gb24/omlk2SA3MjZiZTQ5YzIzMGY5Y2JhYWY3MzU0NzgzNTQ2OTdhNa9yZXNwb25zZV9zY2hlbWHA"}]]}', 'workflow:graph', 'workflow_node', '01a2ac9d-5d34-7856-8000-f3909ecbda96', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 1, '{"runId":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","subscriptionId":"graph","subscriptionVersion":1,"actionVersion":1}', NULL, '2026-12-25 09:52:03.932018+00', 'a5bced69f2276f066fff5dd814a41b8fb959ce67c8e0dfd26dae718f994c163b', 'fe49418229ef8aca9b02e21693c7e776', NULL, 9, '/tasks/T', 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d5c-7049-8001-02f69ded772e', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', 14, '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/interrupts/726be49c230f9cbaaf735478354697a5', 1, 'set', '1', 'workflow:graph', 'workflow_node', '01a2ac9d-5d34-7856-8000-f3909ecbda96', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 1, '{"runId":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","subscriptionId":"graph","subscriptionVersion":1,"actionVersion":1}', NULL, '2026-12-25 09:52:03.932018+00', 'c0e54b1fe4204e7c0e75ad94cce47472cc02d9a574954780e71e4c6cb1ce75f4', '43c1d866010c8a7feea4546193611902', NULL, 9, '/tasks/T', 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d5d-7a72-8000-1b9736ec5f9d', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', 15, '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/updates', 2, 'set', '{"graph":[],"updates":{"__interrupt__":[{"value":"Go on?","id":"726be49c230f9cbaaf735478354697a5","response_schema":null}]}}', 'workflow:graph', 'workflow_node', '01a2ac9d-5d34-7856-8000-f3909ecbda96', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 1, '{"runId":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","subscriptionId":"graph","subscriptionVersion":1,"actionVersion":1}', NULL, '2026-12-25 09:52:03.933653+00', 'e21a2b2efdf47472d7bb7a1a2ab1cd90607e93f2a6f123eb8e9edf8a5d085fb3', '98d0e18c1ab1a91ff24519d7480bb479', NULL, 9, '/tasks/T', 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d71-7ac4-8000-addecba1f9de', '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', 16, '/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4/round', 1, 'set', '{"number":1,"at":"1f20048d-68fb-68d3-8001-b8c9f5d75ff2","asked":{"726be49c230f9cbaaf735478354697a5":"Go on?"}}', 'workflow:graph', 'workflow_node', '01a2ac9d-5d34-7856-8000-f3909ecbda96', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 1, '{"runId":"01a2ac9d-5d34-7856-8000-e73e4743b7c4","subscriptionId":"graph","subscriptionVersion":1,"actionVersion":1}', NULL, '2026-12-25 09:52:03.953673+00', 'a40fd25c879a033c92005b688270cf66166bc49bc0db4862a70acc1b05c7c40d', '0ca38f6c8b48e01a11b2c7fa1eb10161', NULL, 9, '/tasks/T', 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d8d-7a66-8000-ae400874c397', '/tasks/T', 5, '/tasks/T/$redactions', 1, 'set', '{"path":"/tasks/T/passport","fromVersion":1,"toVersion":1,"reason":"asked to"}', 'anonymous', 'api', NULL, '01a2ac9d-5d8d-7a66-8000-ae400874c397', 0, NULL, NULL, '2026-12-25 09:52:03.98165+00', '5d33f51b468a430c6b635155c25ca425d07823d5c2947a27999a396b2d89f27a', '934ce1bc6d5075702e1f4c462a1373aa', NULL, 9, NULL, 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5d9d-7fc6-8000-e6eb372858ee', '/tasks/T', 6, '/tasks/T/odd', 2, 'set', '"changed since it was read"', 'anonymous', 'api', NULL, '01a2ac9d-5d9d-7fc6-8000-e6eb372858ee', 0, NULL, NULL, '2026-12-25 09:52:03.997986+00', 'f2266b9c7879eb0c1d890f94ce61c41a01329697de25afb6325de24411b5d3de', '436f1dc4bf02525628e4f255b4be17b0', NULL, 9, NULL, 0);
INSERT INTO public.state_events VALUES ('01a2ac9d-5eab-765e-8000-74f392fc5568', '/memory/users', 1, '/memory/users/ada/=diet', 1, 'set', '{"value":{"text":"none"},"namespace":["users","ada"],"key":"diet","createdAt":null,"index":null}', 'anonymous', 'api', NULL, '01a2ac9d-5eab-765e-8000-74f392fc5568', 0, NULL, NULL, '2026-12-25 09:52:04.267398+00', '86e36177d0cdcdafbba06808f75fdbcd2ae1ee3f2c18419805045eab03d91149', 'df7c5894909d352d41a4fdfa4e0490b6', NULL, 9, NULL, 0);


INSERT INTO public.state_heads VALUES ('/$system/agents', 759313613616454133, 1, 'ce1161c36f7baf00af7faf877c412d690d8a63e591c25628594b05affc92d03a', '2026-12-25 09:52:03.833535+00', false);
INSERT INTO public.state_heads VALUES ('/$system/policies', 759313613616454134, 1, '74a7b5c0e0b7fa81ccd4cc8e1502ba98e9467053dbb779723a02e3818b3f7533', '2026-12-25 09:52:03.833535+00', false);
INSERT INTO public.state_heads VALUES ('/$system/subscriptions', 759313613616454135, 4, '855f384100cc5ac07436619e12459215b334cf99836427bf20664d88009818ed', '2026-12-25 09:52:03.833535+00', false);
INSERT INTO public.state_heads VALUES ('/$system/workflows', 759313613616454136, 3, 'e8103f4cd6331938b67a2e967a0a7b80b01b479e19105b68e3bd11b57ebad1f6', '2026-12-25 09:52:03.833535+00', false);
INSERT INTO public.state_heads VALUES ('/payments/P', 2138708785268212549, 0, '0000000000000000000000000000000000000000000000000000000000000000', '1970-01-01 00:00:00+00', true);
INSERT INTO public.state_heads VALUES ('/threads/01a2ac9d-5d34-7856-8000-e73e4743b7c4', 1662647205768445518, 16, 'a40fd25c879a033c92005b688270cf66166bc49bc0db4862a70acc1b05c7c40d', '2026-12-25 09:52:03.953673+00', false);
INSERT INTO public.state_heads VALUES ('/tasks/T', 3856196693075160127, 6, 'f2266b9c7879eb0c1d890f94ce61c41a01329697de25afb6325de24411b5d3de', '2026-12-25 09:52:03.997986+00', false);
INSERT INTO public.state_heads VALUES ('/memory/users', 100359690969322725, 1, '86e36177d0cdcdafbba06808f75fdbcd2ae1ee3f2c18419805045eab03d91149', '2026-12-25 09:52:04.267398+00', false);


INSERT INTO public.state_keys VALUES ('06637246b5bbceefcb1cdea9', 'f374a9299b7614a74581f75299d98f18f44f5d6bfff8e0293e965de9fc98ff87', 'ops', true, '["/**"]', '["/**"]', '2026-12-25 09:52:04.000718+00', NULL);


INSERT INTO public.state_meta VALUES (1, 9, '109dc5fe3f84fbcf8866db608f40e69d7fb280d9b46c5c541ed7b0806f1fc60d');


INSERT INTO public.state_outbox VALUES ('/tasks/T', '01a2ac9d-5d34-7856-8000-837eee9cb4cf', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 3, '/tasks/T/go', NULL, 'far', 1, 'agents', 'far', 1, '2026-12-25 09:52:03.892521+00', 300000000, 300000000, 1, 0, NULL, NULL, 'pending', 1, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 2342740477499668453, 'far/agents/far/', '2026-12-25 09:52:03.892521+00', NULL, NULL, NULL, NULL);
INSERT INTO public.state_outbox VALUES ('/tasks/T', '01a2ac9d-5d34-7856-8000-1f4893211b64', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 3, '/tasks/T/go', NULL, 'settle', 1, 'workflows', 'settle', 1, '2026-12-25 09:52:03.892521+00', 300000000, 299980463, 1, 0, NULL, NULL, 'waiting', 1, 0, 0, NULL, NULL, NULL, NULL, NULL, '2026-12-25 09:52:03.892521+00', NULL, true, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 2138708785268212549, 'settle/workflows/settle/1', NULL, NULL, NULL, NULL, '/payments/P/paid');
INSERT INTO public.state_outbox VALUES ('/tasks/T', '01a2ac9d-5d34-7856-8000-f38c496befbb', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 3, '/tasks/T/go', NULL, 'review', 1, 'workflows', 'review', 1, '2026-12-25 09:52:03.892521+00', 300000000, 299977548, 1, 0, NULL, NULL, 'needs_input', 1, 0, 0, NULL, NULL, '"Accept?"', NULL, NULL, '2026-12-25 09:52:03.892521+00', NULL, true, '[{"path":"/tasks/T/odd","version":1}]', 5, NULL, NULL, NULL, NULL, NULL, 2931456608617302045, 'review/workflows/review/1', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.state_outbox VALUES ('/tasks/T', '01a2ac9d-5d34-7856-8000-e73e4743b7c4', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 3, '/tasks/T/go', NULL, 'graph', 1, 'workflows', 'graph', 1, '2026-12-25 09:52:03.892521+00', 300000000, 299933441, 1, 0, NULL, NULL, 'needs_input', 1, 0, 0, NULL, NULL, '"Go on?"', NULL, NULL, '2026-12-25 09:52:03.892521+00', NULL, true, NULL, 1, NULL, NULL, NULL, NULL, NULL, 355920848589873035, 'graph/workflows/graph/1', NULL, NULL, NULL, NULL, NULL);


INSERT INTO public.state_receipts VALUES ('/tasks/T', 'buyer:1', 'k', '5e7f9887b1f93d773e2005977ddd2786', '[1]');


INSERT INTO public.state_roots VALUES ('/tasks/T', '01a2ac9d-5d34-7856-8000-f3909ecbda96', 4, false);


INSERT INTO public.state_steps VALUES ('/tasks/T', '01a2ac9d-5d34-7856-8000-f38c496befbb', '', 0, 'step', 'note', NULL, 'done', 1, '1', NULL, '2026-12-25 09:52:03.904172+00');
INSERT INTO public.state_steps VALUES ('/tasks/T', '01a2ac9d-5d34-7856-8000-1f4893211b64', '', 2, 'wait_for', 'paid', 0, 'waiting', 1, '{"until":null,"after":0}', NULL, '2026-12-25 09:52:03.909032+00');
INSERT INTO public.state_steps VALUES ('/tasks/T', '01a2ac9d-5d34-7856-8000-f38c496befbb', '', 2, 'read', '/tasks/T/odd', NULL, 'done', 1, '{"found":{"path":"/tasks/T/odd","version":1}}', NULL, '2026-12-25 09:52:03.913623+00');
INSERT INTO public.state_steps VALUES ('/tasks/T', '01a2ac9d-5d34-7856-8000-f38c496befbb', '', 4, 'ask', 'ask', NULL, 'waiting', 1, '{"until":null}', '[["/tasks/T/noted",0]]', '2026-12-25 09:52:03.913664+00');
INSERT INTO public.state_steps VALUES ('/tasks/T', '01a2ac9d-5d34-7856-8000-e73e4743b7c4', '', 0, 'ask', '2:726be49c230f9cbaaf735478354697a5:ask', 0, 'waiting', 1, '{"until":null}', NULL, '2026-12-25 09:52:03.958937+00');


INSERT INTO public.state_vectors VALUES ('/memory/users', '/memory/users/ada/=diet', 0, 1, '{0.9980526,0.062378287}');


INSERT INTO public.state_version VALUES ('0001');


ALTER TABLE ONLY public.state_current
    ADD CONSTRAINT state_current_pkey PRIMARY KEY (namespace, path);


ALTER TABLE ONLY public.state_events
    ADD CONSTRAINT state_events_pkey PRIMARY KEY (namespace, seq);


ALTER TABLE ONLY public.state_heads
    ADD CONSTRAINT state_heads_pkey PRIMARY KEY (namespace);


ALTER TABLE ONLY public.state_keys
    ADD CONSTRAINT state_keys_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.state_meta
    ADD CONSTRAINT state_meta_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.state_outbox
    ADD CONSTRAINT state_outbox_pkey PRIMARY KEY (namespace, id);


ALTER TABLE ONLY public.state_receipts
    ADD CONSTRAINT state_receipts_pkey PRIMARY KEY (namespace, actor, key);


ALTER TABLE ONLY public.state_roots
    ADD CONSTRAINT state_roots_pkey PRIMARY KEY (namespace, root_id);


ALTER TABLE ONLY public.state_runs
    ADD CONSTRAINT state_runs_pkey PRIMARY KEY (namespace, id);


ALTER TABLE ONLY public.state_steps
    ADD CONSTRAINT state_steps_pkey PRIMARY KEY (namespace, run_id, node, "position");


ALTER TABLE ONLY public.state_vectors
    ADD CONSTRAINT state_vectors_pkey PRIMARY KEY (namespace, path, part);


ALTER TABLE ONLY public.state_version
    ADD CONSTRAINT state_version_pkc PRIMARY KEY (version_num);


ALTER TABLE ONLY public.state_workers
    ADD CONSTRAINT state_workers_pkey PRIMARY KEY (id);


CREATE INDEX state_events_by_id ON public.state_events USING btree (id);


CREATE UNIQUE INDEX state_events_by_path ON public.state_events USING btree (namespace, path, version);


CREATE INDEX state_events_by_root ON public.state_events USING btree (root_id) WHERE (caused_by IS NOT NULL);


CREATE INDEX state_outbox_by_id ON public.state_outbox USING btree (id);


CREATE INDEX state_outbox_due ON public.state_outbox USING btree (queue, due_at, id) WHERE (due_at IS NOT NULL);


CREATE INDEX state_outbox_lanes ON public.state_outbox USING btree (namespace, lane, status, seq) WHERE (lane IS NOT NULL);


CREATE INDEX state_outbox_running ON public.state_outbox USING btree (lease_until) WHERE (lease_until IS NOT NULL);


CREATE INDEX state_outbox_waiting ON public.state_outbox USING btree (wait_path) WHERE (wait_path IS NOT NULL);


CREATE INDEX state_runs_by_id ON public.state_runs USING btree (id);


CREATE INDEX state_runs_by_subscription ON public.state_runs USING btree (subscription_id, id);


CREATE INDEX state_runs_to_recall ON public.state_runs USING btree (recall_at) WHERE (recall_at IS NOT NULL);


CREATE INDEX state_runs_uncompleted ON public.state_runs USING btree (status, id) WHERE (status <> 'completed'::text);


CREATE TRIGGER state_events_append_only BEFORE DELETE OR UPDATE ON public.state_events FOR EACH ROW EXECUTE FUNCTION public.state_events_refuse();


CREATE TRIGGER state_events_no_truncate BEFORE TRUNCATE ON public.state_events FOR EACH STATEMENT EXECUTE FUNCTION public.state_events_refuse();


