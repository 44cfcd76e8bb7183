import { reconcileOnce, runReconcile } from '../../control/reconcile/reconciler.ts'
import { type ReconcileSettings, reconcileSettings } from '../../control/reconcile/settings.ts'
import { Failure } from '../../runtime/errors.ts'
import type { Define } from '../command.ts'
import { serve } from '../serve.ts'

async function once(settings: ReconcileSettings, signal: AbortSignal): Promise<void> {
  const { answered = 0, ...rest } = await reconcileOnce(settings, signal)
  console.log(`Tasks reconciled: ${answered}.`)
  const left = Object.entries(rest).map(([outcome, count]) => `${count} ${outcome}`)
  if (left.length > 0) throw new Failure(`Still in doubt: ${left.sort().join(', ')}.`)
}

export const define: Define = (command) => {
  command
    .description(
      'Ask online Orsus robots, over HTTP, about the tasks that have `needs_reconcile`, and store each answer.',
    )
    .option('--once', 'ask about each task once, then exit: with code 1 if any stays in doubt')
  serve(command, reconcileSettings, (settings) => [
    (signal) => (command.opts().once ? once : runReconcile)(settings, signal),
  ])
}
