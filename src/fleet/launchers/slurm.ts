import {networkInterfaces} from 'node:os'
import {resolve} from 'node:path'
import {HostError} from '../../core/errors.ts'
import type {FleetOptions} from '../../core/fleet.ts'
import {BundleShelf} from '../deploy/bundle.ts'
import {orderLine} from '../deploy/scripts.ts'
import type {Launch, Member} from '../member.ts'
import {RemoteWorker} from '../remote-worker.ts'
import type {Launcher} from '../roster.ts'
import {deployToTasks} from '../slurm/deploy.ts'
import {type ListenAddress, Listener, parseListen} from '../slurm/listener.ts'
import {Step} from '../slurm/step.ts'
import {Tasks} from '../slurm/tasks.ts'
import {describeExit, hostTimeoutOf, type Transport} from '../transport.ts'
import {settlesWithin} from '../../core/waiting.ts'
import {type Gathering, gather} from './gather.ts'
import {membersBehind} from './host-members.ts'

/** The one address of this machine from which the nodes heard srun. Where there is none, every interface. */
function wayBack(addresses: string[]): ListenAddress {
  const own = Object.values(networkInterfaces()).flatMap((list) => list?.map(({address}) => address) ?? [])
  const [host] = addresses
  return new Set(addresses).size === 1 && own.includes(host) ? {host} : {}
}

async function dialIn(
  step: Step,
  tasks: Tasks,
  listener: Listener,
  options: FleetOptions,
  gathering: Gathering,
): Promise<Launch> {
  const timeoutMs = hostTimeoutOf(options)
  const {invitation} = listener
  const starts = [...tasks.names].map(([task, host]) => {
    const log = step.logOf(task)
    const dialled = listener.expect(task)
    const start = async (signal: AbortSignal): Promise<Member[]> => {
      const outcome = Promise.race([dialled, step.transport.ended])
      const socket = (await settlesWithin(outcome, tasks.limitMs, signal)) && (await outcome)
      if (typeof socket !== 'object') {
        throw new HostError(`${host} did not dial back to ${invitation.host}:${invitation.port}.${log.lastWords()}`, {
          host,
          cure: 'Name an address and port that the nodes can reach with --listen, or start gpumine inside sbatch.',
        })
      }
      const ended = new Promise<string>((resolve) => socket.on('close', () => resolve(describeExit(undefined))))
      const transport: Transport = {
        input: socket,
        output: socket,
        ended,
        log,
        onBusy: (listener) => step.busyListeners.set(task, listener),
        destroy: () => socket.destroy(),
      }
      return membersBehind(await RemoteWorker.attach(host, transport, timeoutMs, signal), {host}, options, signal)
    }
    return {host, start}
  })
  tasks.say(orderLine({serve: {timeoutMs, dialBack: {...invitation, task: 0}}}))
  const {members, absentees = []} = await gather(starts, gathering)
  return {members, absentees: [...tasks.absentees, ...absentees]}
}

/** `--slurm N`: srun's stdin carries the set-up and the key, and the workers then dial back. */
export function slurmLauncher(options: FleetOptions, taskCount: number, tolerates: Gathering['tolerates']): Launcher {
  const address = options.listen === undefined ? undefined : parseListen(options.listen)
  return async (run, signal) => {
    const timeoutMs = hostTimeoutOf(options)
    const gathering = {run, signal, tolerates}
    // A wrong address should not cost a wait in the queue.
    let listener = address && (await Listener.open(address, taskCount))
    const step = new Step(options)
    try {
      const tasks = new Tasks(step, options, gathering)
      const addresses = await tasks.arrive()
      const launch = await run.stage('deploy', async () => {
        run.progress({stage: 'deploying', done: 0, total: taskCount, unit: 'hosts'})
        const deployment = {shelf: new BundleShelf(), timeoutMs, needsDawn: options.backend !== 'cpu', run, signal}
        await deployToTasks(tasks, step.id ?? '', options.workDir && resolve(options.workDir), deployment)
        listener ??= await Listener.open(wayBack(addresses), taskCount)
        return dialIn(step, tasks, listener, options, gathering)
      })
      const isWhole = (): boolean => !launch.absentees?.length && launch.members.every(({latest}) => !latest.loss)
      return {...launch, close: () => step.close(isWhole())}
    } catch (error) {
      await step.close()
      throw error
    } finally {
      listener?.close()
    }
  }
}
