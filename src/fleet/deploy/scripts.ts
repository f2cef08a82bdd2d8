// What a host's POSIX shell is told, on its stdin. Each script is one group, so the shell has read all of it before it
// runs any, and nothing more is sent until it has answered.
import {readFileSync} from 'node:fs'
import {builtFile} from '../../core/built-files.ts'
import {quoteWord} from '../../core/shell-words.ts'
import {type InstallerOrder, REPORT_MARKER} from '../../protocol/install.ts'
import {MAX_TIMER_MS} from '../../core/waiting.ts'
import type {Piece} from './bundle.ts'

export interface HostSetup {
  env?: Record<string, string>
  workDir?: string
  /** The only Node to try. */
  node?: string
  /** A Node to try first. */
  likelyNode?: string
}

const group = (script: string): string => `{\n${script}\n}\n`

const pathWord = (path: string): string =>
  path.startsWith('~/') ? `"$HOME"/${quoteWord(path.slice(2))}` : quoteWord(path)

const SAY = `gm_task=\${SLURM_PROCID:-0}
gm_say() { printf '\\n${REPORT_MARKER}\\t%s\\t%s\\t%s\\t%s\\t%s\\t%s\\n' "$gm_task" "$@"; }`

/** The first words of a Slurm task. */
export const ARRIVAL_SCRIPT = group(`${SAY}
gm_say task "$SLURM_JOB_ID" "$SLURM_STEP_ID" "$SLURMD_NODENAME" "$SLURM_LAUNCH_NODE_IPADDR"`)

/** Sets `gm_cache` to a folder that only this user can enter. */
function prelude({env = {}, workDir}: HostSetup): string {
  const exports = Object.entries(env).map(([name, value]) => `export ${name}=${quoteWord(value)}`)
  const bases = workDir === undefined ? `"\${XDG_CACHE_HOME:-$HOME/.cache}" "\${TMPDIR:-/tmp}"` : pathWord(workDir)
  return `${SAY}
gm_fail() { gm_say failed "$@"; exit 1; }
gm_platform=$(uname -sm)
gm_user=$(id -u)
gm_draft= gm_parcel=
umask 077
${exports.join('\n')}
for gm_base in ${bases}; do
  case $gm_base in /*) ;; *) gm_base=$PWD/$gm_base ;; esac
  gm_cache=$gm_base/gpumine-$gm_user
  [ -d "$gm_cache" ] || mkdir -p "$gm_cache" || continue
  [ -w "$gm_cache" ] && break
done
[ -d "$gm_cache" ] && [ -w "$gm_cache" ] || gm_fail cache-unwritable "$gm_cache"
[ -O "$gm_cache" ] && [ ! -h "$gm_cache" ] && chmod 700 "$gm_cache" || gm_fail cache-foreign "$gm_cache"`
}

/** Answers `probed` with the platform, and `yes` if there is a usable Node. */
export function probeScript(setup: HostSetup): string {
  const candidates = [
    ...(setup.likelyNode ? [quoteWord(setup.likelyNode)] : []),
    'node nodejs',
    `"\${NVM_DIR:-$HOME/.nvm}"/versions/node/*/bin/node`,
    '"$HOME"/.local/share/fnm/node-versions/*/installation/bin/node',
    '"$HOME"/.volta/tools/image/node/*/bin/node',
    '/opt/homebrew/bin/node',
  ]
  const named = setup.node && pathWord(setup.node)
  return group(`${prelude(setup)}
gm_try_node() {
  case $("$1" -v 2>/dev/null </dev/null) in
    v20.19.* | v20.[2-9][0-9].* | v2[1-9].* | v[3-9][0-9].* | v[1-9][0-9][0-9].*) gm_node=$1 ;;
    *) return 1 ;;
  esac
}
gm_node=
${named ? `gm_try_node ${named} || gm_fail node-named ${named}` : `for gm_path in ${candidates.join(' ')}; do gm_try_node "$gm_path" && break; done`}
gm_say probed "$gm_platform" "\${gm_node:+yes}"`)
}

/** Looks for an earlier copy of Node. Answers `node` with `yes` or nothing. */
export function findCopiedNodeScript({name, hash}: Piece): string {
  return group(`gm_copy=$gm_cache/${name}
gm_is_node() {
  [ -f "$1" ] || return 1
  case $({ sha256sum || shasum -a 256 || openssl dgst -sha256; } 2>/dev/null <"$1") in *${hash}*) ;; *) return 1 ;; esac
}
[ -z "$gm_node" ] && gm_is_node "$gm_copy" && gm_try_node "$gm_copy"
gm_say node "\${gm_node:+yes}"`)
}

const TIDY_UP = `trap 'rm -f "$gm_draft" "$gm_parcel"' EXIT; trap 'exit 1' HUP TERM PIPE`

/** Announces a broadcast, so that the file is removed even if the run stops halfway. Answers `expecting`. */
export const parcelScript = (path: string): string =>
  group(`gm_parcel=${quoteWord(path)}\n${TIDY_UP}\ngm_say expecting`)

/** Takes Node from the file `from`, or else answers `send` and takes it from stdin. Then answers `node`. */
export function copyNodeScript({sizeBytes}: Piece, from?: string): string {
  const take = from === undefined ? `gm_say send; head -c ${sizeBytes}` : `cat ${quoteWord(from)}`
  return group(`gm_draft=$gm_copy.$$.$gm_task.partial
${TIDY_UP}
if [ -z "$gm_node" ]; then
  ${take} >"$gm_draft" && gm_is_node "$gm_draft" && chmod 700 "$gm_draft" && mv -f "$gm_draft" "$gm_copy" ||
    gm_fail node-copy "$gm_cache"
  gm_try_node "$gm_copy" || gm_fail node-unfit "$("$gm_copy" -v 2>&1 </dev/null | head -n 1)"
fi
gm_say node yes`)
}

/** Answers `installing`. From then on the installer reads orders, and whatever else is printed goes to stderr. */
export function installerScript(limitMs = MAX_TIMER_MS): string {
  const source = quoteWord(readFileSync(builtFile('installer.cjs'), 'utf8'))
  return group(`[ -z "$gm_parcel" ] || rm -f "$gm_parcel"
gm_say installing
exec "$gm_node" -e ${source} -- "$gm_cache" "$gm_platform" "$gm_task" ${Math.ceil(limitMs)} 3>&1 1>&2`)
}

/** Answers `cleared` with the folder and its size in KiB. */
export function clearScript(setup: HostSetup): string {
  return group(`${prelude(setup)}
gm_size=$(du -sk "$gm_cache" | cut -f 1)
rm -rf "$gm_cache" || rm -rf "$gm_cache" || gm_fail cache-unwritable "$gm_cache"
gm_say cleared "$gm_cache" "$gm_size"
exit`)
}

export const orderLine = (order: InstallerOrder): string => `${JSON.stringify(order)}\n`
