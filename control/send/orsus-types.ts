import { z } from 'zod'

// Objects are strict, so that a misspelt parameter is refused here and not passed over by the robot. They are loose
// only where the manual leaves the fields open.
const name = z.string().min(1)
const nothing = z.strictObject({})
const switched = z.strictObject({ enabled: z.boolean() })
/** The manual does not say which of the two a revision is. */
const revision = z.union([name, z.int().nonnegative()], { error: 'expected a string or a whole number' })
const point = z.looseObject({ x: z.number(), y: z.number(), theta: z.number().optional() })
const target = { x: z.number(), y: z.number(), theta: z.number().optional() }
const inMap = { frame_id: name.optional(), scene_name: name.optional(), map_revision: revision.optional() }
const ofMission = { ...inMap, use_relocalization: z.boolean().optional() }
const landmark = { landmark_id: name, scene_name: name, map_revision: revision, expected_revision: revision }
const session = { session_id: name, expires_at_unix: z.int().positive().max(99_999_999_999, 'expected seconds') }
const MOST_PARAMETERS = 64

/** Every command type of the Orsus manual, with its parameters. */
export const orsusTypes = {
  'nav.container_start': z
    .strictObject({
      scene_name: name,
      map_id: name,
      map_revision: revision,
      bringup_mode: name,
      use_relocalization: z.boolean(),
      use_sim_time: z.boolean(),
      use_online_map: z.boolean(),
      runtime_version: name,
    })
    .partial(),
  'nav.container_stop': nothing,
  'nav.start_navigation': z.strictObject({ ...target, ...inMap }),
  'nav.mission.start': z.discriminatedUnion('mode', [
    z.strictObject({ mode: z.literal('single_point'), ...target, ...ofMission }),
    z.strictObject({
      mode: z.literal('path'),
      waypoints: z.array(point).min(2),
      cycles: z.int().optional(),
      ...ofMission,
    }),
    z.strictObject({
      mode: z.literal('complex'),
      steps: z.array(z.looseObject({})).min(1),
      default_params: z.looseObject({}).optional(),
      ...ofMission,
    }),
  ]),
  'nav.stop_navigation': nothing,
  'task.cancel_current': nothing,
  'nav.pause_navigation': nothing,
  'nav.resume_navigation': nothing,
  'nav.relocalization.set': switched,
  'nav.relocalization.pose.set': z.strictObject({ ...target, z: z.number().optional() }),
  'nav.relocalization.global.start': z.strictObject({ mode: z.enum(['global', 'origin', 'sequential']).optional() }),
  'nav.relocalization.global.cancel': nothing,
  'nav.params.get': z.strictObject({ names: z.array(name).min(1).max(MOST_PARAMETERS) }),
  'nav.params.save': z.strictObject({
    values: z.looseObject({}).refine((values) => {
      const count = Object.keys(values).length
      return count >= 1 && count <= MOST_PARAMETERS
    }, `expected 1 to ${MOST_PARAMETERS} values`),
  }),
  'service.scan.set': switched,
  'service.motion.set': switched
    .extend({ adapter_type: name.optional() })
    .refine(({ enabled, adapter_type }) => !enabled || adapter_type, {
      path: ['adapter_type'],
      error: 'needed to enable motion',
    }),
  'telemetry.pose.set': switched.extend({ interval_ms: z.int().min(500).max(5000).optional() }),
  'mapping.start': z.strictObject({ scene_name: name, runtime_version: name.optional() }),
  'mapping.finish': z.strictObject({ expected_robot_task_id: name, expected_runtime_instance_id: name }),
  'mapping.status.refresh': nothing,
  'cloud.sync_resources': z.strictObject({ reason: z.string().optional() }),
  'nav.landmark.save': z.strictObject({
    ...landmark,
    // A new landmark has neither yet.
    landmark_id: name.optional(),
    expected_revision: revision.optional(),
    name,
    kind: name,
    points: z.array(point).min(1),
  }),
  'nav.landmark.delete': z.looseObject(landmark),
  'nav.artifact.rebind': z.strictObject({
    artifact_type: name,
    artifact_id: name,
    scene_name: name,
    map_revision: revision,
  }),
  'map.edit.apply': z.strictObject({
    map_id: name,
    local_instance_id: name,
    scene_name: name,
    expected_release_id: name,
    base_digest: name,
    pgm_sha256: name,
    pgm_size: z.int().positive(),
    source_device_uid: name.optional(),
  }),
  'media.stream.start': z.strictObject({
    ...session,
    streams: z
      .array(
        z.strictObject({
          alias: name,
          uri: name,
          stream_id: name,
          passphrase: z.string().optional(),
          latency_ms: z.int().nonnegative().optional(),
        }),
      )
      .min(1)
      .max(8),
  }),
  'media.stream.renew': z.strictObject(session),
  'media.stream.stop': z.strictObject({ session_id: name }),
  'device.identity.prove': z.strictObject({ challenge: name }),
}

/** For these, `succeeded` means only that a task was submitted. */
export const STARTS_TASK: ReadonlySet<string> = new Set(['nav.start_navigation', 'nav.mission.start', 'mapping.start'])
