import type { CameraMessage, MapMessage } from '../../proto/oro/fields.ts'
import { toInt64, toNumber } from '../../proto/oro/messages.ts'
import { images } from '../../proto/records/tables/files.ts'
import { maps } from '../../proto/records/tables/motion.ts'
import { type Decoded, row, rows } from '../decoder.ts'

function decodeGrid(map: MapMessage, is_costmap: boolean): Decoded {
  const values = {
    is_costmap,
    map_id: map.map_id || map.label,
    label: map.label,
    frame_id: map.frame_id,
    data_hash: toInt64(map.data_hash),
    is_update: map.is_update,
    width: map.width,
    height: map.height,
    resolution: map.resolution,
    x: map.x,
    y: map.y,
    theta: map.theta,
    format_version: toInt64(map.formatVersion) || 1,
    png: map.pixels,
  }
  return rows([row(maps, values, toNumber(map.ts))])
}

export function decodeMap(map: MapMessage): Decoded {
  return decodeGrid(map, false)
}

export function decodeCostmap(map: MapMessage): Decoded {
  return decodeGrid(map, true)
}

export function decodeCameraFrame({ camera_id, width, height, image, ts }: CameraMessage): Decoded {
  const values = { kind: 'camera', source: camera_id, width: width || null, height: height || null, image }
  return rows([row(images, values, toNumber(ts))])
}
