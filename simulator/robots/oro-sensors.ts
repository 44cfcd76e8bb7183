import { crc32 } from 'node:zlib'
import { PNG } from 'pngjs'
import type { FloatingPointList, MapMessage } from '../../proto/oro/fields.ts'
import { LocationAndPoseMessage } from '../../proto/oro/messages.ts'
import type { Body } from '../body.ts'
import { FLOOR, isBlocked, rangeFrom } from '../warehouse.ts'

export const LASER = { beams: 91, halfAngle: 1.5708, reach: 12 }
const HEADING_STEP = Math.PI / 8
const METRES_PER_PIXEL = 0.2

/** Runs of infinite beams alternate with runs of measured ones, and the infinite come first. */
function runLengthCoded(ranges: number[]): FloatingPointList {
  const runs: number[] = []
  let length = 0
  for (const range of ranges) {
    if (Number.isFinite(range) !== (runs.length % 2 === 1)) {
      runs.push(length)
      length = 0
    }
    length++
  }
  return { runs: [...runs, length], values: ranges.filter(Number.isFinite) }
}

const scans = new Map<number, Buffer>()

/** The `lasers` field, to append to an encoded pose. A scan is traced once for each metre and heading. */
export function encodedScan(body: Body): Buffer {
  const at = { x: Math.round(body.x), y: Math.round(body.y) }
  const heading = Math.round(body.yaw / HEADING_STEP) & 15
  const key = (at.y * 1024 + at.x) * 16 + heading
  let scan = scans.get(key)
  if (!scan) {
    const { beams, halfAngle, reach } = LASER
    const ranges = Array.from({ length: beams }, (_, beam) =>
      rangeFrom(at, heading * HEADING_STEP + halfAngle * ((2 * beam) / (beams - 1) - 1), reach),
    )
    scan = LocationAndPoseMessage.encode({ lasers: [{ name: '0', ranges: runLengthCoded(ranges) }] })
    scans.set(key, scan)
  }
  return scan
}

function drawMap(): Partial<MapMessage> {
  const width = FLOOR.width / METRES_PER_PIXEL
  const height = FLOOR.depth / METRES_PER_PIXEL
  const image = new PNG({ width, height })
  image.data = Buffer.alloc(width * height).map((_, pixel) => {
    const x = ((pixel % width) + 0.5) * METRES_PER_PIXEL
    const y = (height - Math.floor(pixel / width) - 0.5) * METRES_PER_PIXEL
    return isBlocked(x, y) ? 0 : 255
  }) as Buffer
  const pixels = PNG.sync.write(image, { colorType: 0, inputColorType: 0, inputHasAlpha: false, deflateStrategy: 0 })
  const names = { label: 'warehouse', map_id: 'warehouse', frame_id: 'map' }
  return { ...names, width, height, pixels, resolution: METRES_PER_PIXEL, data_hash: crc32(pixels), formatVersion: 2 }
}

export const warehouseMap = drawMap()
